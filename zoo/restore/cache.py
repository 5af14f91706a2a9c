"""The graphs that `zoo.load` runs: exported once, and checked against their checksums each time."""

import hashlib
import logging
from importlib.util import find_spec
from pathlib import Path

from .. import apart
from ..errors import missing, require
from ..files import cache_dir, sha256, staging, write_bytes, writing
from ..registry import Source
from ..runtimes import FORMATS

# Raise this whenever a change to the networks or converters changes the graphs.
EXPORTER_VERSION = 5
log = logging.getLogger("clearshot_zoo")


def cache_path(source: Source, format_name: str, precision: str, reader: str = "cpu") -> Path:
    identity = source.identity
    key = hashlib.sha256(
        f"{source.digest} {identity.as_dict()} {EXPORTER_VERSION} {reader}".encode()
    ).hexdigest()
    name = f"{identity.architecture.name}-{precision}-{key[:20]}{FORMATS[format_name].suffix}"
    return cache_dir() / "graphs" / format_name / name


def bundled_graph(source: Source, format_name: str, precision: str) -> Path | None:
    """OpenVINO reads ONNX too."""
    return source.graphs.get(precision) if format_name in ("onnx", "openvino") else None


def cached_graph(source: Source, format_name: str, precision: str, reader: str = "cpu") -> Path:
    path = cache_path(source, format_name, precision, reader)
    files, sums = FORMATS[format_name].files(path), path.with_suffix(".sha256")

    def digests() -> bytes:
        return "".join(f"{sha256(file)}  {file.name}\n" for file in files).encode()

    def is_whole() -> bool:
        try:
            return sums.read_bytes() == digests()
        except OSError:
            return False

    if is_whole():
        return path
    if not find_spec("torch"):
        raise missing("torch")
    # Whoever comes second waits, and then finds the graph made.
    with writing(path), require("filelock").FileLock(path.with_suffix(".lock")):
        if not is_whole():
            log.info(
                f"Exporting {source.identity.name} for {format_name} in {precision}; "
                "this happens once, and takes up to a minute"
            )
            # An 8-bit core has unsigned tensors, which TensorRT does not take.
            settings = {"precision": precision, "core": reader != "tensorrt", "reader": reader}
            with staging(path.parent) as folder:
                weights = source.identity.as_dict(), source.files(), source.checkpoint
                apart.call("export.cached.build", *weights, folder / path.name, settings)
                for file in files:
                    (folder / file.name).replace(file)
            write_bytes(sums, digests())
    return path
