"""LiteRT (TensorFlow Lite) on the CPU."""

import threading
import zipfile
from pathlib import Path

import numpy as np

from ..errors import UnavailableError, require
from ..overlap import usable_cores
from ..registry.identity import METADATA_KEY
from .graph import GraphInfo, Session


class Runner(Session):
    def __init__(self, path: Path, device: str) -> None:
        litert = require("ai_edge_litert.interpreter", "litert")
        # As in LiteRT's own metadata tools, extra files are a zip at the end of the model.
        with zipfile.ZipFile(path) as archive:
            self.info = GraphInfo.from_json(archive.read(METADATA_KEY))
        if b"ethos-u" in path.read_bytes():
            raise UnavailableError(
                f"{path} is compiled for Ethos-U; for this machine, export with --core"
            )
        interpreter = litert.Interpreter(str(path), num_threads=usable_cores())
        self.run = interpreter.get_signature_runner()
        self.turn = threading.Lock()

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        feed = {f"args_{index}": array for index, array in enumerate(inputs)}
        with self.turn:
            return self.run(**feed)["output_0"]
