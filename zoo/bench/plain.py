"""The baseline that a user gets without the zoo: `torch.onnx.export` and a default ONNX Runtime session."""

import onnxruntime

from ..errors import UnavailableError
from ..export.job import Job
from ..export.onnx import trace
from ..export.pipeline import quiet
from ..nets import Network
from ..runtimes import GraphInfo
from ..runtimes.onnx import Runner


class Plain(Runner):
    def __init__(self, net: Network, device: str) -> None:
        if device != "cpu":
            raise UnavailableError("the plain baseline runs on the CPU only")
        self.info = GraphInfo(net.identity)
        with quiet():
            self.session = onnxruntime.InferenceSession(
                trace(Job(net, self.info)).SerializeToString()
            )
