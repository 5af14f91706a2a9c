"""The tasks. Each folder holds all that is particular to one, and the rest of the package asks it."""

from .base import Task
from .dehaze import Dehaze
from .hdr import Hdr

__all__ = ["TASKS", "Task"]

TASKS: dict[str, Task] = {
    task.name: task for task in (Dehaze(), Hdr())
}  # `zoo.register` adds to it
# What `import zoo` offers from the tasks, and where each is.
PUBLIC = {"measure_exposure": "tasks.hdr.measure:measure_exposure"}
