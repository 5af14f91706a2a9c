"""A head start for `svc_lite`: what its first revision learned, in the layers of the second."""

from torch.nn import functional as F

from ...nets import Network, create
from .encoding import CELL
from .nets import cells
from .nets.lite import SvcLite


def from_first_revision(net: Network) -> None:
    """Networks of another kind or width stay as they are."""
    known = create("svc_lite.v1").stored()
    if not isinstance(net, SvcLite) or net.body.stem.out_channels != len(known["stem.weight"]):
        return
    values, flags = F.pixel_unshuffle(known["stem.weight"], CELL).chunk(2, dim=1)
    stem = net.body.stem.weight
    stem[:, cells.VALUES], stem[:, cells.EXCESS] = values, -values
    stem[:, cells.FILL], stem[:, cells.FLAGS] = values[:, cells.LONG], flags[:, cells.LONG]
    # The first revision centres its values, and scales its correction.
    known["stem.bias"] = known["stem.bias"] - 0.5 * values.sum((1, 2, 3))
    for name, tensor in net.body.named_parameters():
        if name in known and tensor is not stem:
            tensor.copy_(known[name] * (0.25 if name.startswith("correction") else 1))
