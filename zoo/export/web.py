"""A static page that runs a model in the browser, with its own copy of onnxruntime-web."""

import gzip
import os
import shutil
import subprocess
import tarfile
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, OutputError, UnavailableError
from ..files import cache_dir, sha256, staging, write_bytes, writing
from ..nets import Network
from ..registry.fetch import checked
from .pipeline import Report, export

VERSION = "1.31.1"
_ARCHIVE = f"onnxruntime-web-{VERSION}.tgz"
_SHA256 = "bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c"
_WASM = "ort-wasm-simd-threaded.asyncify.wasm"
_RUNTIME_FILES = (
    "ort.webgpu.min.mjs",
    "ort-wasm-simd-threaded.asyncify.mjs",
    _WASM,
)


def export_web(net: Network, folder: Path, overwrite: bool = False) -> Report:
    task = net.identity.task
    if task.page is None:
        raise InputError(f"there is no web page for {task.name} models; export another format")
    page = folder / "index.html"
    pages = {file.name: file.read_bytes() for file in task.page.iterdir()}
    _guard(folder, pages, overwrite)
    with tarfile.open(runtime_archive()) as archive:
        members = {name: archive.extractfile(f"package/dist/{name}") for name in _RUNTIME_FILES}
        contents = {name: member.read() for name, member in members.items() if member}
    # The page unpacks it, since simple servers compress nothing. As .gz, others would unpack it first.
    contents["runtime.gzip"] = gzip.compress(contents.pop(_WASM), 6, mtime=0)
    _guard(folder, contents, overwrite)
    contents |= pages
    report = export(
        net, folder / "model.onnx", core=net.identity.options.has_edge_core, overwrite=overwrite
    )
    for name, data in contents.items():
        write_bytes(folder / name, data)
    return replace(report, files=[page], bytes=report.bytes + sum(map(len, contents.values())))


def _guard(folder: Path, contents: dict[str, bytes], overwrite: bool) -> None:
    """A file that differs is another site's, or has the user's changes."""
    for name, data in contents.items():
        path = folder / name
        if not overwrite and path.exists() and path.read_bytes() != data:
            raise OutputError(
                f"{path} belongs to another site, or was changed; choose an empty folder or give --overwrite"
            )


def runtime_archive() -> Path:
    """The pinned npm package: from a `ZOO_MIRROR` folder, from the cache, or fetched once by npm."""
    cached = cache_dir() / "web" / _ARCHIVE
    mirror = os.environ.get("ZOO_MIRROR")
    for path in (Path(mirror) / _ARCHIVE, cached) if mirror else (cached,):
        if path.is_file() and sha256(path) == _SHA256:
            return path
    remedy = f"install Node.js and go online once, or put {_ARCHIVE} in a ZOO_MIRROR folder"
    npm = shutil.which("npm")
    if npm is None:
        raise UnavailableError(f"npm is needed to fetch onnxruntime-web; {remedy}")
    with writing(cached), staging(cached.parent) as folder:
        command = [npm, "pack", "--ignore-scripts", f"onnxruntime-web@{VERSION}"]
        if subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode:
            raise UnavailableError(f"npm could not fetch onnxruntime-web; {remedy}")
        return checked(folder / _ARCHIVE, _SHA256).replace(cached)
