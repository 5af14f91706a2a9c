"""Running a batch of files: reading, restoring and writing overlap, and one failure stops nothing."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..errors import ZooError, first_line, naming_missing_packages
from .plan import Item

# Overlapping keeps several pictures in memory, so larger results than this go one at a time.
MAX_OVERLAPPED_BYTES = 40 * 2**20
WRITERS = 2  # encoding is usually the slowest stage


class Stages(Protocol):
    def read(self, item: Item) -> Any: ...

    def result_bytes(self, content: Any) -> int: ...

    def restore(self, item: Item, content: Any) -> Any: ...

    def write(self, item: Item, content: Any) -> list[str]:
        """Returns what the user should be told."""


@dataclass
class Outcome:
    item: Item
    content: Any = None
    error: str | None = None
    notes: list[str] = field(default_factory=list)

    def then(self, stage: Callable[[Item, Any], Any]) -> "Outcome":
        """Replace the content by the stage's result, or by its error."""
        content, self.content = self.content, None
        try:
            with naming_missing_packages():
                self.content = None if self.error else stage(self.item, content)
        except ZooError as error:
            self.error = (
                str(error)
                if str(self.item.source) in str(error)
                else f"{self.item.source}: {error}"
            )
        except MemoryError:
            self.error = (
                f"{self.item.source}: out of memory; close other programs or use a lite model"
            )
        except Exception as error:  # even a fault of ours must not cost the other files
            self.error = f"{self.item.source}: unexpected {type(error).__name__}: {first_line(error)}; please report it"
        return self


def run_batch(items: list[Item], stages: Stages) -> Iterator[Outcome]:
    """Yield each item's outcome, in order, once its file is written."""

    def read(item: Item) -> Outcome:
        return Outcome(item).then(lambda item, _: stages.read(item))

    def write(outcome: Outcome) -> Outcome:
        outcome.notes = outcome.then(stages.write).content or []
        return outcome

    writes: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(WRITERS) as writer:
        upcoming = None
        for item, following in zip(items, [*items[1:], None], strict=False):
            outcome = upcoming.result() if upcoming else read(item)
            overlap = outcome.error or stages.result_bytes(outcome.content) <= MAX_OVERLAPPED_BYTES
            upcoming = reader.submit(read, following) if following and overlap else None
            writes.append(writer.submit(write, outcome.then(stages.restore)))
            while writes and (writes[0].done() or len(writes) > (WRITERS if overlap else 0)):
                yield writes.popleft().result()
        yield from (pending.result() for pending in writes)
