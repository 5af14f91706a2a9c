"""The dehazing networks."""

from ....registry.options import DehazeLiteOptions
from .guided import GuidedNet
from .lite import DehazeLite
from .lite_v1 import DehazeLiteV1


def dehaze_lite(options: DehazeLiteOptions) -> GuidedNet:
    return DehazeLiteV1(options) if options.revision == 1 else DehazeLite(options)
