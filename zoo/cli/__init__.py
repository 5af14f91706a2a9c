"""The `zoo` command: arguments, progress and messages. Commands import what they need when they run."""

import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer
from PIL import Image

from .. import __version__
from ..errors import ZooError, naming_missing_packages
from ..registry import all_tasks
from . import deploy, export, models, scores, train
from .options import with_conditions
from .output import Teller, complain


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"zoo {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """What comes before a command."""


def make_app() -> typer.Typer:
    """Made late, since a program may register tasks of its own first."""
    app = typer.Typer(
        help="Restore photos, videos and raw frames, and train, export and measure the models.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_options)
    commands: dict[str, Callable[..., None]] = {"demo": models.demo, "list": models.list_}
    for task in all_tasks().values():
        commands |= task.commands()
    commands |= {
        "export": export.export,
        "bench": deploy.bench,
        "train": train.train,
        "eval": with_conditions(scores.evaluate),
        "compare": with_conditions(scores.compare),
        "publish": deploy.publish,
    }
    for name, command in commands.items():
        app.command(name)(command)
    return app


def main(*command: str) -> None:
    """Run the command line. The scripts in a clone pass their own command's name."""
    # Decoders log what our own messages say better.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    for decoder in ("tifffile", "imagecodecs"):
        logging.getLogger(decoder).disabled = True
    # The library's news, such as a first export.
    news = logging.getLogger("clearshot_zoo")
    news.handlers = [Teller()]
    news.setLevel(logging.INFO)
    # The zoo has a size limit of its own, and this process is its own too.
    most_pixels, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    # As an exception, a polite kill removes unfinished files on its way out.
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with naming_missing_packages():
            make_app()([*command, *sys.argv[1:]], prog_name="zoo")
    except ZooError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(
            f"{error.filename or 'a file'}: {error.strerror or error}; check the path and its permissions"
        )
        sys.exit(1)
    finally:
        news.handlers, Image.MAX_IMAGE_PIXELS = [], most_pixels
        signal.signal(signal.SIGTERM, before)
