"""The baseline that a user gets without the zoo: `torch.onnx.export` and a default ONNX Runtime session."""

import numpy as np
import onnxruntime

from ..errors import UnavailableError
from ..export.job import Job
from ..export.onnx import trace
from ..export.pipeline import quiet
from ..nets import Network
from ..runtimes import GraphInfo, Session


class Plain(Session):
    def __init__(self, net: Network, device: str) -> None:
        if device != "cpu":
            raise UnavailableError("the plain baseline runs on the CPU only")
        self.info = GraphInfo(net.identity)
        with quiet():
            self.session = onnxruntime.InferenceSession(
                trace(Job(net, self.info)).SerializeToString()
            )

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        return self.session.run(None, dict(zip(self.info.input_names, inputs, strict=True)))[0]
