"""`zoo list` and `zoo demo`."""

from pathlib import Path

from ..registry import ARCHITECTURES, TAGS, find_task
from .options import Out, Overwrite
from .output import print_table, tell


def list_() -> None:
    """Show the models and their tags. The first tag is the default."""
    rows = []
    for name, entry in ARCHITECTURES.items():
        tags = ", ".join(tag.tag for tag in TAGS.values() if tag.architecture == name)
        task = (
            f"{entry.task} (default)" if find_task(entry.task).default_model == name else entry.task
        )
        rows.append(
            [
                name,
                task,
                f"{entry.parameters:,}" if entry.parameters else "-",
                tags,
                entry.use or entry.summary,
            ]
        )
    print_table(["Name", "Task", "Parameters", "Tags", "For"], rows)


def demo(out: Out = Path("zoo-demo"), overwrite: Overwrite = False) -> None:
    """Run each task on a sample, and write before/after pictures."""
    from ..demo import run_demo

    tell("Running the default models.")

    print_table(
        ["Model", "H×W", "Time", "Before", "After", "Picture"],
        [
            [
                r.model,
                "{}×{}".format(*r.size),
                f"{r.milliseconds:.0f} ms",
                f"{r.before:.1f} dB",
                f"{r.after:.1f} dB",
                str(r.picture),
            ]
            for r in run_demo(out, overwrite)
        ],
    )
