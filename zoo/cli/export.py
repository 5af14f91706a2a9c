"""`zoo export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..errors import InputError
from . import options as shared
from .output import printable, tell, warn_if_untrained

if TYPE_CHECKING:
    from ..export import Report


def export(
    model: shared.Network,
    out: shared.Out,
    format: Annotated[
        str | None,
        Option(
            help="onnx, openvino, ncnn, litert, coreml, torch or web. By default from the suffix."
        ),
    ] = None,
    precision: Annotated[str, Option(help="fp32, fp16, bf16 or int8.")] = "fp32",
    size: Annotated[str | None, Option(help="HxW, for a graph of one fixed size.")] = None,
    io: Annotated[
        str, Option(help="float, or uint8 for RGB photos as NHWC bytes in and out.")
    ] = "float",
    core: Annotated[
        bool,
        Option("--core", help="Only the part that an accelerator runs, as in docs/devices.md."),
    ] = False,
    target: Annotated[
        str | None,
        Option(
            help="qnn, rknn, ethos-u, litert-gpu or vulkan. It chooses the format and the precision."
        ),
    ] = None,
    opset: Annotated[int | None, Option(help="For ONNX: 13 to 21. By default 18.")] = None,
    calibration: Annotated[
        Path | None, Option(help="For int8: a folder of typical inputs.")
    ] = None,
    weights: shared.Weights = None,
    task: shared.Task = None,
    untrained: shared.Untrained = False,
    overwrite: shared.Overwrite = False,
) -> None:
    """Convert a model for another runtime, and check it there against PyTorch."""
    from ..media.pixels import parse_size

    fixed = parse_size(size) if size else None
    chosen = {"--precision": precision != "fp32", "--io": io != "float", "--opset": opset}
    if target:
        _refuse(f"--target {target}", chosen | {"--format": format})
    elif format == "web":
        _refuse("the web page", chosen | {"--size": size})
    from ..export import export as convert
    from ..export.targets import export_for
    from ..export.web import export_web
    from ..nets import create
    from ..restore import check_task

    net = create(model, pretrained=not untrained, weights=weights, task=task)
    check_task(model, net.identity.architecture, task)
    if not untrained:
        warn_if_untrained(net.identity)
    tell(f"Converting {net.identity.name}, and checking the result against PyTorch")
    report: Report
    if target:
        report = export_for(
            net, target, out, size=fixed, calibration=calibration, overwrite=overwrite
        )
    elif format == "web":
        report = export_web(net, out, overwrite)
    else:
        report = convert(
            net,
            out,
            format=format,
            precision=precision,
            size=fixed,
            io=io,
            core=core,
            opset=opset,
            calibration=calibration,
            overwrite=overwrite,
        )
    print(printable(_summary(report)))


def _refuse(subject: str, given: dict[str, object]) -> None:
    if names := [name for name, value in given.items() if value]:
        raise InputError(f"{subject} takes no {' or '.join(names)}")


def _summary(report: "Report") -> str:
    from ..export.targets import TargetReport

    info = report.info
    distance = (
        f"{report.distance or 0:.1f} dB {info.identity.task.metric_label} from PyTorch in float32"
    )
    verdict = f"verified, {distance}"
    if report.distance is None:
        verdict = "converted but not run, since Core ML needs macOS"
    if isinstance(report, TargetReport):
        where = "on the CPU before compiling, since the tool can't execute"
        if report.emulated:
            where = "in the tool, at {}x{}".format(*report.emulated)
        placed = (
            f"100% on {report.target.device}, {report.operators} of {report.operators} operators"
        )
        verdict = "; ".join(filter(None, [placed, f"{verdict} {where}", report.remark]))
    kind = f"{info.identity.name}{' core' if info.is_core else ''}, {info.precision}"
    size = ", {}x{}".format(*info.size) if info.size else ""
    return (
        f"{', '.join(map(str, report.files))}: {kind}{size}, {report.bytes / 1e6:.1f} MB; {verdict}"
    )
