"""Frames without a header, as sensors and V4L2 write them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...errors import InputError
from ...media.pixels import check_size

DUMP_SUFFIXES = frozenset({".raw", ".bin"})
BITS = {"raw8": 8, "raw10": 10, "raw12": 12, "raw16": 16}  # 10 and 12 are packed, as in MIPI CSI-2
SPARE_ROWS, PAGE = 15, 4096  # drivers round a buffer up to 16 rows, and to whole pages


@dataclass(frozen=True)
class Dump:
    width: int
    height: int
    packing: str
    stride: int = 0  # bytes from one row to the next; 0 if the rows have no padding

    @classmethod
    def from_keys(cls, keys: dict[str, Any]) -> Self:
        if absent := [key for key in ("width", "height", "packing") if key not in keys]:
            raise InputError(f"a dump needs width, height and packing; {absent[0]} is missing")
        name = str(keys["packing"]).lower().removeprefix("mipi").strip(" _-")
        if name not in BITS:
            raise InputError(f"packing is one of {', '.join(BITS)}, not {keys['packing']!r}")
        for key, value in keys.items():
            if key != "packing" and (type(value) is not int or value < 0):
                raise InputError(f"{key} must be a whole number, not {value!r}")
        dump = replace(cls(**keys), packing=name)
        check_size((dump.height, dump.width), "the dump")
        if 0 < dump.stride < dump.row_bytes:
            raise InputError(f"stride is in bytes, and a row takes {dump.row_bytes} or more")
        return dump

    @property
    def bits(self) -> int:
        return BITS[self.packing]

    @property
    def group(self) -> int:
        """The pixels whose lowest bits share a byte."""
        return 8 // (self.bits % 8 or 8)

    @property
    def row_bytes(self) -> int:
        return -(-self.width // self.group) * self.group * self.bits // 8

    def read(self, path: Path) -> np.ndarray:
        stride = self.stride or self.row_bytes
        self._check_length(path, stride)
        data = np.fromfile(path, np.uint8, stride * self.height)
        rows = np.lib.stride_tricks.as_strided(data, (self.height, self.row_bytes), (stride, 1))
        if self.group == 1:
            return rows.copy().view(f"<u{self.bits // 8}")
        # Each pixel's top eight bits, and then a byte with the rest, the first pixel's lowest.
        groups, low = rows.reshape(self.height, -1, self.group + 1), self.bits - 8
        mosaic = np.left_shift(groups[..., :-1], low, dtype=np.uint16)
        for place in range(self.group):
            mosaic[..., place] |= groups[..., -1] >> low * place & 2**low - 1
        return mosaic.reshape(self.height, -1)[:, : self.width]

    def _check_length(self, path: Path, stride: int) -> None:
        size, whole = path.stat().st_size, stride * self.height
        rounded = (whole, stride * (self.height + -self.height % (SPARE_ROWS + 1)))
        allowed = {whole - stride + self.row_bytes, *rounded, *(n + -n % PAGE for n in rounded)}
        if size in allowed:
            return
        if size % whole == 0:
            remedy = f"if it holds {size // whole} frames, cut it with: split -d -b {whole} --additional-suffix .raw"
        elif size % self.height == 0 and size > whole:
            remedy = f"if its rows are padded, set stride = {size // self.height}"
        else:
            remedy = "check width, height, packing and stride"
        raise InputError(f"{path} has {size} bytes, but sensor.toml describes {whole}; {remedy}")
