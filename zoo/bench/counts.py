"""The parameters and multiply-accumulates of the graph that runs, at any size and without running it."""

import math
from pathlib import Path

from ..runtimes import GraphInfo, open_graph
from ..runtimes.foreign import Foreign


def counts(info: GraphInfo, size: tuple[int, int], file: Path | None = None) -> dict[str, int]:
    """For one call on a whole picture; a graph of a fixed size has only that. `file` is the graph's."""
    identity, (height, width) = info.identity, info.size or size
    if info.cost:
        pixels = math.prod(
            side + -side % identity.architecture.multiple for side in (height, width)
        )
        parameters, macs = (
            info.cost.parameters,
            round(info.cost.per_pixel * pixels) + info.cost.fixed,
        )
    elif file and identity.architecture.network is None:
        from ..export.cost import onnx_counts

        session = open_graph(file, task=identity.architecture.task)
        assert isinstance(session, Foreign)
        parameters, macs = onnx_counts(file, session.input_shape(height, width))
    else:
        from ..export.cost import count, operations
        from ..export.job import Job
        from ..nets import build, lower
        from ..nets.interfaces import with_interface

        net = build(identity)
        parameters, macs = (
            count(net),
            operations(Job(with_interface(lower(net), info.io), info), size),
        )
    return {"parameters": parameters, "macs": macs}
