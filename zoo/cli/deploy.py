"""`zoo bench` and `zoo publish`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..errors import InputError, ZooError
from ..files import guard
from ..registry import ARCHITECTURES
from . import options as shared
from .output import complain, print_json, print_table, printable, tell


def bench(
    models: Annotated[list[str], Argument(help="Models or exported files.", show_default=False)],
    runtime: Annotated[
        list[str] | None, Option(help="Repeat for several. By default auto.")
    ] = None,
    precision: Annotated[
        list[str] | None, Option(help="Repeat for several. By default fp32.")
    ] = None,
    size: Annotated[
        list[str] | None, Option(help="HxW; repeat for several. By default 120x120 to 4K.")
    ] = None,
    device: shared.Device = "cpu",
    budget: Annotated[
        float, Option(min=0, help="Skip sizes whose one call would take longer, in seconds.")
    ] = 3.0,
    baselines: Annotated[bool, Option(help="Also time eager PyTorch and a plain export.")] = True,
    timing: Annotated[bool, Option(help="Without it, only the counts are given, at once.")] = True,
    weights: shared.EachWeights = None,
    task: shared.Task = None,
    plot: Annotated[Path | None, Option(help="Write a picture of quality against latency.")] = None,
    untrained: shared.Untrained = False,
    overwrite: shared.Overwrite = False,
    as_json: shared.Json = False,
) -> None:
    """Measure parameters, multiply-accumulates, latency and memory."""
    from ..media.pixels import parse_size

    sizes = list(map(parse_size, size or []))
    if plot and not timing:
        raise InputError("--plot needs the timings")
    guard([plot] if plot else [], overwrite)
    from ..bench import display
    from ..bench.suite import SIZES, Settings, benchmark

    settings = Settings(
        runtime or ["auto"],
        precision or ["fp32"],
        sizes or SIZES,
        device,
        budget,
        baselines,
        untrained,
        timing,
        task,
    )
    weighted = zip(models, shared.weights_by_model(models, weights or []), strict=True)
    record = benchmark(weighted, settings, lambda label: tell(f"Timing {label}"))
    if as_json:
        print_json(record)
    elif not timing:
        print_table(
            display.HEADINGS[display.COUNTS],
            (display.cells(row)[display.COUNTS] for row in record["results"]),
        )
    else:
        print_table(display.HEADINGS, map(display.cells, record["results"]))
        tell(
            "Lite models are compared with their paper's network. ~: that baseline was scaled by pixels."
        )
    for reason in record["not_run"]:
        tell(f"Not run: {reason}")
    if plot:
        display.plot(record["results"], plot)


def publish(
    model: Annotated[
        str, Argument(help="A model, or `all` for the whole zoo.", show_default=False)
    ],
    repo_id: Annotated[
        str, Argument(help="owner/name; with `all`, only the owner.", show_default=False)
    ],
    tag: Annotated[
        str | None, Option(help="The version to tag. By default the model's own, or v1.")
    ] = None,
    public: Annotated[
        bool, Option("--public", help="For a repository that is, or is to be, public.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Write the files to --out and upload nothing.")
    ] = False,
    out: Annotated[
        Path,
        Option("--out", "-o", help="With --dry-run: the folder that gets a folder per repository."),
    ] = Path("hub"),
    licence: Annotated[
        str, Option(help="For your own weights: the Hub's licence id, such as mit.")
    ] = "unknown",
    data: Annotated[
        str, Option(help="For your own weights: what they were trained on.")
    ] = "Not stated",
) -> None:
    """Upload weights, a verified ONNX file and a model card to the Hugging Face Hub."""
    from .. import list_models
    from ..hub.card import Provenance
    from ..hub.publish import publish as upload

    targets = (
        {name: f"{repo_id}/{name}" for name in list_models() if not ARCHITECTURES[name].is_own}
        if model == "all"
        else {model: repo_id}
    )
    failed = False
    for name, repo in targets.items():
        folder = out / repo.rpartition("/")[2] if dry_run else None
        try:
            address = upload(
                name,
                repo,
                tag=tag,
                public=public,
                dry_run=folder,
                provenance=Provenance(licence, data),
            )
            print(printable(f"{name}: {folder or address}"))
        except ZooError as error:  # the rest still go, so that a cut run can be repeated
            failed = True
            complain(str(error))
    if failed:
        raise Exit(1)
