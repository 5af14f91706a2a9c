"""The `zoo` command: arguments, progress and messages. Commands import what they need when they run."""

import sys

import typer

from ..errors import ZooError
from . import deploy, models, research, restore
from .output import complain

app = typer.Typer(
    help="Dehaze photos, restore dual-exposure raw frames, and train, export and measure the models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("demo")(models.demo)
app.command("list")(models.list_)
app.command("dehaze")(restore.dehaze)
app.command("hdr")(restore.hdr)
app.command("simulate")(research.simulate)
app.command("export")(deploy.export)
app.command("bench")(deploy.bench)
app.command("train")(research.train)
app.command("eval")(research.evaluate)
app.command("publish")(deploy.publish)


def main(*command: str) -> None:
    """Run the command line. The scripts in a clone pass their own command's name."""
    try:
        app([*command, *sys.argv[1:]], prog_name="zoo")
    except ZooError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(
            f"{error.filename or 'a file'}: {error.strerror or error}; check the path and its permissions"
        )
        sys.exit(1)
