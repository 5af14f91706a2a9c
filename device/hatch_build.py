"""Takes the package from the folder above, less the weights that only torch reads."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root).parent
        for path in (root / "zoo").rglob("*"):
            if path.is_file() and path.suffix not in (".safetensors", ".pyc"):
                build_data["force_include"][str(path)] = path.relative_to(root).as_posix()
