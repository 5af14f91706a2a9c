"""The HDR networks."""

from ....nets.base import Network
from ....registry.options import SvcLiteOptions
from .lite import SvcLite
from .lite_v1 import SvcLiteV1


def svc_lite(options: SvcLiteOptions) -> Network:
    return SvcLiteV1(options) if options.revision == 1 else SvcLite(options)
