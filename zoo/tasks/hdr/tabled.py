"""The edge networks' host ends: a table for each kind of pixel before the core, and one after it."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ...media.pixels import strips
from ...overlap import in_parallel
from ...strategies import Inputs, Levels, tiles
from ...strategies.base import Contract, Port
from ...strategies.exact import Exact
from .encoding import CELL, FULL, LOG_RANGE, MU, NEARLY_FULL
from .sensor import Sensor

if TYPE_CHECKING:
    from ...runtimes import GraphInfo, Session
    from ...runtimes.graph import Grid

HIGHEST = 1.1  # of the log values, as in the networks
STRIP_CELLS = 2_500


class Tabled(Exact):
    contract = Contract(
        Port(
            "cells",
            "1×H/4×W/4×32",
            "`2·(4·row + column)` has the `value` of that pixel of a 4×4 cell, and the next one its `flag`",
            (0, 1),
        ),
        Port(
            "log_rgb",
            "1×H/4×W/4×48",
            "`3·(4·row + column)` and the next two have that pixel's red, green and blue, as `y`",
            (0, 1),
        ),
        before=(
            "Start the frame at a red pixel on the first of two short rows. Lengthen it to the core's size, or to "
            "whole cells, by repeating its last four rows and columns.",
            "`z = (raw − black) / (white − black)`, clipped to 0–1. `exposure` is 1 on short rows and the ratio on long ones.",
            f"`value = ln(1 + {MU:g} · z / exposure) / ln({MU + 1:g})`.",
            f"`flag = (z − {NEARLY_FULL}) / {FULL - NEARLY_FULL:.2f}`, clipped to 0–1.",
        ),
        after=(
            f"`radiance = ({MU + 1:g}^y − 1) / {MU:g}`, with `y` clipped to 0–{HIGHEST}. It is 1 where the short rows clip.",
        ),
    )

    def core(self, size: tuple[int, int] | None = None) -> dict[str, Any]:
        if not self.identity.options.has_edge_core:
            return super().core(size)
        return {"io": "core", **super().core(size and _whole_cells(*size))}

    def graph_inputs(
        self, batch: np.ndarray, others: tuple[float, ...], info: "GraphInfo"
    ) -> Inputs:
        if not info.is_core:
            return super().graph_inputs(batch, others, info)
        sensor = Sensor(1, ratio=others[0])
        return (np.stack([cells(frame[0], sensor, info.size, None) for frame in batch]),)

    def pictures(self, inputs: Inputs, output: np.ndarray, info: "GraphInfo") -> np.ndarray:
        if not info.is_core:
            return super().pictures(inputs, output, info)
        return np.stack([_expanded(_pixels(each)) for each in output]).transpose(0, 3, 1, 2)

    def fill(
        self,
        session: "Session",
        tile: np.ndarray,
        levels: Levels,
        part: tuple[slice, slice],
        target: np.ndarray,
    ) -> None:
        info = session.info
        if not info.is_core:
            return super().fill(session, tile, levels, part, target)
        assert isinstance(levels, Sensor)
        output = session(cells(tile, levels, info.size, info.grids and info.grids[0])[None])[0]
        rows, cols = part

        def unpack(strip: slice) -> None:
            top, stop = max(rows.start, CELL * strip.start), min(rows.stop, CELL * strip.stop)
            if top < stop:
                values = _pixels(output[strip])[top - CELL * strip.start :][: stop - top, cols]
                place = target[top - rows.start : stop - rows.start]
                result = place if place.strides[0] > 0 else None  # OpenCV can't write upside down
                if info.grids:
                    result = cv2.LUT(values.view(np.uint8), _radiances(info.grids[1]), result)
                else:
                    result = _expanded(tiles.finite(values, session), result)
                if result is not place:
                    place[:] = result

        in_parallel(unpack, strips(len(output), output.shape[1], STRIP_CELLS))


def _whole_cells(height: int, width: int) -> tuple[int, int]:
    return height + -height % CELL, width + -width % CELL


def _coded(
    values: np.ndarray, sensor: Sensor, row: int, column: int, grid: "Grid | None"
) -> np.ndarray:
    """Pixels of one place in the pattern → each one's value and flag, as one number."""
    unit = sensor.unit(values, row, column)
    exposure = sensor.unit_ratio if row >= 2 else 1
    value = np.log1p(unit * np.float32(MU / exposure)) * np.float32(1 / LOG_RANGE)
    flag = ((unit - np.float32(NEARLY_FULL)) * round(1 / (FULL - NEARLY_FULL))).clip(0, 1)
    pairs = np.stack([value, flag], axis=-1)
    return (grid.encode(pairs).view(np.uint16) if grid else pairs.view(np.float64))[..., 0]


@lru_cache(4)
def _tables(sensor: Sensor, grid: "Grid | None", size: int) -> list[np.ndarray]:
    """For each row of a cell, with a channel for even columns and one for odd."""
    values = np.arange(size, dtype=np.float32)
    return [
        np.dstack([_coded(values, sensor, row, column, grid) for column in (0, 1)])
        for row in range(CELL)
    ]


def cells(
    mosaic: np.ndarray, sensor: Sensor, size: tuple[int, int] | None, grid: "Grid | None"
) -> np.ndarray:
    """`H×W` RGGB at phase 0 → the core's input, without a batch axis."""
    for axis, length in enumerate(size or _whole_cells(*mosaic.shape)):
        if (have := mosaic.shape[axis]) < CELL:  # as in the networks, which have nothing to repeat
            margins = [(0, (CELL - have) * (each == axis)) for each in (0, 1)]
            mosaic = np.pad(mosaic, margins)
        mosaic = tiles.filled(mosaic, axis, length, CELL)
    height, width = len(mosaic) // CELL, mosaic.shape[1] // CELL
    result = np.empty((height, width, 2 * CELL**2), grid.type if grid else np.float32)
    # A cell's row moves as one item.
    cell_row = np.dtype((np.void, 2 * CELL * result.itemsize))
    has_tables = mosaic.dtype in (np.uint8, np.uint16)
    tables = _tables(sensor, grid, 256**mosaic.itemsize) if has_tables else []

    def pack(strip: slice) -> None:
        for row in range(CELL):
            pairs = mosaic[row::CELL][strip].reshape(-1, 2 * width, 2)
            if tables:
                coded = cv2.LUT(pairs, tables[row])
            else:
                coded = np.dstack([_coded(pairs[..., c], sensor, row, c, grid) for c in (0, 1)])
            result.view(cell_row)[strip, :, row] = coded.reshape(len(pairs), -1).view(cell_row)

    in_parallel(pack, strips(height, width, 4 * STRIP_CELLS))
    return result


def _pixels(output: np.ndarray) -> np.ndarray:
    """`h×w×48` → `4h×4w×3`."""
    cell_row = np.dtype((np.void, 3 * CELL * output.itemsize))
    rows = np.ascontiguousarray(output).view(cell_row).transpose(0, 2, 1).copy()
    return rows.view(output.dtype).reshape(CELL * len(output), -1, 3)


def _expanded(values: np.ndarray, result: np.ndarray | None = None) -> np.ndarray:
    """It uses `values` up."""
    values.clip(0, HIGHEST, out=values)
    values *= np.float32(LOG_RANGE)
    power = cv2.exp(values)
    power -= 1
    return np.multiply(power, np.float32(1 / MU), out=result)


@lru_cache(4)
def _radiances(grid: "Grid") -> np.ndarray:
    return _expanded(grid.decode(np.arange(256, dtype=np.uint8).view(grid.type)[None]))
