"""One picture of several models' results: a row for each example, and a column for each model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets.examples import Example, Examples
from ..datasets.pairs import Pair
from ..evaluate.folder import Watch
from ..evaluate.subjects import Subject
from ..media.caption import caption
from ..media.photos import Photo, write_picture
from ..nets.base import to_batch

SIDE = 400
ROWS = 4  # for each set, evenly spread


@dataclass
class _Row:
    examples: Examples
    tiles: list[tuple[str, np.ndarray]]
    truth: list[tuple[str, np.ndarray]] = field(default_factory=list)

    def drawn(self) -> np.ndarray:
        labels, tiles = zip(*self.tiles, *self.truth, strict=True)
        picture, width = self.examples.side_by_side(*tiles), tiles[0].shape[1]
        for index, label in enumerate(labels):
            caption(picture[:, index * width : (index + 1) * width], label)
        return picture


class Sheet:
    def __init__(self) -> None:
        self.rows: dict[tuple[str, Pair], _Row] = {}

    def watcher(self, subject: Subject, data: str, conditions: Any) -> Watch:
        examples, pairs = subject.task.examples, subject.task.scoring.cases(Path(data), conditions)
        chosen = {pairs[index * len(pairs) // ROWS] for index in range(ROWS)}

        def watch(pair: Pair, example: Example, result: np.ndarray) -> None:
            if pair not in chosen:
                return
            before, after, truth = (
                examples.reduced(x, SIDE) for x in (example.input, result, example.truth)
            )
            row = self.rows.setdefault((data, pair), _Row(examples, [(pair.path.name, before)]))
            label = Path(subject.name).name
            if not pair.estimated:
                label += f", {examples.decibels(to_batch(result), to_batch(example.truth)):.1f} dB"
                row.truth = [("truth", truth)]
            row.tiles.append((label, after))

        return watch

    def write(self, path: Path, overwrite: bool) -> None:
        rows = [row.drawn() for row in self.rows.values()]
        width = max(row.shape[1] for row in rows)
        padded = [np.pad(row, ((0, 4), (0, width - row.shape[1]), (0, 0))) for row in rows]
        write_picture(path, Photo(np.vstack(padded)), overwrite)
