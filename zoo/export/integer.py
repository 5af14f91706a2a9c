"""A range for every tensor of an edge core, so that it can run in 8 bits from input to output."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, fx, nn
from torch.nn import functional as F

from ..nets.base import within
from ..runtimes.graph import Grid
from ..strategies import Inputs
from ..strategies.base import Contract
from .int8 import Range

Named = Iterable[tuple[str, np.ndarray]]
SAMPLES = 6000  # of each tensor, from each picture
FEW, MARGIN = 200, 1.25
FLOOR = 1e-3  # of a tensor's usual variance; an error below this is not worth clipping for
SHARES = np.geomspace(1, 0.2, 12)  # of the widest value, to try at either end
CLAMPS = (F.relu, F.hardtanh, nn.ReLU, nn.ReLU6)
# Accelerators give these the range of their input.
MOVES = (operator.getitem, F.avg_pool2d, F.max_pool2d, F.interpolate, "permute", "to")


def kind_of(node: fx.Node) -> Any:
    if node.op == "call_module":
        return type(node.graph.owning_module.get_submodule(node.target))  # type: ignore[arg-type,union-attr]
    return node.target


class _Recorder(fx.Interpreter):
    def __init__(self, traced: fx.GraphModule) -> None:
        super().__init__(traced)
        self.samples: dict[fx.Node, list[np.ndarray]] = defaultdict(list)
        self.marks: dict[fx.Node, list[np.ndarray]] = defaultdict(list)
        self.draw = np.random.default_rng(0)

    def run_node(self, node: fx.Node) -> Any:
        result = super().run_node(node)
        if isinstance(result, Tensor):
            values = result.numpy().ravel("K")
            if len(values) > SAMPLES:
                self.samples[node].append(values[self.draw.integers(len(values), size=SAMPLES)])
            else:
                self.samples[node].append(values.copy())
            self.marks[node].append(np.array([values.min(), values.max()]))
        return result


def _fingerprint(values: np.ndarray) -> np.ndarray:
    """What stays the same when a converter transposes a tensor, or pads it with zeros."""
    flat = torch.from_numpy(np.array(values, np.float32, order="K").ravel("K"))
    return np.array([flat.abs().sum(), flat.square().sum(), flat.relu().sum()])


@dataclass(frozen=True)
class Ranges:
    traced: fx.GraphModule
    by_node: dict[fx.Node, Range]

    @torch.no_grad()
    def matched(
        self, probes: Sequence[np.ndarray], tensors_of: Callable[[np.ndarray], Named]
    ) -> dict[str, Range]:
        """The ranges of a converted graph's tensors. Converters rename and fuse layers, so each is known
        by its values on the probes. Those that are not found are left out."""
        ours, theirs = defaultdict(list), defaultdict(list)

        class Printer(fx.Interpreter):
            def run_node(self, node: fx.Node) -> Any:
                result = super().run_node(node)
                if isinstance(result, Tensor):
                    ours[node].append(_fingerprint(result.numpy()))
                return result

        for probe in probes:
            Printer(self.traced).run(torch.from_numpy(probe))
            for name, values in tensors_of(probe):
                theirs[name].append(_fingerprint(values))
        prints, ends = np.array(list(ours.values())), np.array([self.by_node[n] for n in ours])
        found = {}
        for name, mark in theirs.items():
            misfit = (np.abs(prints - mark) / (np.max(mark, 0)[[0, 1, 0]] + 1e-9)).max((1, 2))
            if misfit.min() < 2e-3:
                same = ends[misfit <= max(2e-5, 2 * misfit.min())]
                found[name] = float(same[:, 0].min()), float(same[:, 1].max())
        return found


def _traced(module: nn.Module) -> fx.GraphModule:
    return fx.GraphModule(module, fx.Tracer(autowrap_functions=(within,)).trace(module))


def named_ranges(module: nn.Module, ranges: dict[str, Range]) -> Ranges:
    traced = _traced(module)
    nodes = {node.name: node for node in traced.graph.nodes}
    return Ranges(traced, {nodes[name]: ends for name, ends in ranges.items()})


@torch.no_grad()
def choose_ranges(module: nn.Module, calibration: Sequence[Inputs], contract: Contract) -> Ranges:
    traced = _traced(module)
    recorder = _Recorder(traced)
    for inputs in calibration:
        recorder.run(torch.from_numpy(inputs[0]))
    nodes = list(recorder.samples)
    ranges = {node: _least_error(recorder.samples[node], recorder.marks[node]) for node in nodes}
    ranges[nodes[0]], ranges[nodes[-1]] = contract.input.range, contract.output.range

    # Backward: what only feeds a clamp, or the output, needs no more than that lets through.
    stated = {node: node.args[1:] for node in nodes if node.target is within}
    ranges |= stated  # type: ignore[arg-type]
    is_bound = {nodes[-1], *stated}
    for node in reversed(nodes[1:]):
        if kind_of(node) in CLAMPS:
            is_bound.add(node)
            if kind_of(node) in (F.hardtanh, nn.ReLU6):  # so that rounding clamps too
                ranges[node] = 0.0, min(6.0, ranges[node][1])
        for source in node.all_input_nodes if node in is_bound else ():
            is_own = source in ranges and len(source.users) == 1 and source not in stated
            if is_own and (found := _before(node, ranges[node])):
                ranges[source] = found
                is_bound.add(source)
    for node in nodes:
        if node not in is_bound and node.op != "placeholder":
            source = node.all_input_nodes[0]
            while source not in ranges and source.all_input_nodes:  # past a split's list
                source = source.all_input_nodes[0]
            if kind_of(node) in MOVES:
                ranges[node] = ranges[source]
            elif scaling := _scaling(node):  # so that it needs no second rounding
                ranges[node] = _spanning(*(end * scaling[0] + scaling[1] for end in ranges[source]))
    return Ranges(traced, ranges)


def _spanning(*ends: float) -> Range:
    return min(0.0, *ends), max(1e-6, *ends)


def _scaling(node: fx.Node) -> tuple[float, float] | None:
    """`a` and `b`, if the node is `a · x + b`."""
    if node.target not in (operator.mul, operator.add, operator.sub):
        return None
    first, second = node.args
    if isinstance(second, int | float):
        signed = -second if node.target is operator.sub else second
        return (second, 0) if node.target is operator.mul else (1, signed)
    return (-1, first) if node.target is operator.sub and isinstance(first, int | float) else None


def _before(node: fx.Node, ends: Range) -> Range | None:
    """The inputs that give `ends`."""
    if kind_of(node) in (*CLAMPS, within, torch.cat, "permute", "to") or node.op == "output":
        return ends
    scaling = _scaling(node)
    return scaling and _spanning(*((end - scaling[1]) / scaling[0] for end in ends))


def _least_error(samples: list[np.ndarray], marks: list[np.ndarray]) -> Range:
    """Clipping a few values gives the rest finer steps. Each picture's error counts in decibels."""
    low, high = _spanning(*np.concatenate(marks).tolist())
    if len(samples[0]) < FEW:  # each value speaks for much of the picture, and few were seen
        return low * MARGIN, high * MARGIN
    if len(samples[0]) < SAMPLES:
        return low, high
    values = np.stack(samples)
    is_used, floor = (values != 0).mean(1), np.median(values.var(1)) * FLOOR + 1e-20

    def best(end: float, other: float) -> float:
        tried = end * SHARES
        # Only the values past the nearest choice can be clipped.
        rows, cols = np.nonzero(values * np.sign(end) > abs(tried[-1]))
        sizes = np.abs(values[rows, cols])
        past = [np.bincount(rows, np.square((sizes - abs(x)).clip(0)), len(values)) for x in tried]
        rounding = np.outer(np.square(tried - other) / 255**2 / 12, is_used)
        return tried[np.log(np.array(past) / SAMPLES + rounding + floor).sum(1).argmin()]

    high = best(high, low)
    low = best(low, high)
    return float(low), float(high)


def with_rounding(ranges: Ranges, rounded: Any) -> fx.GraphModule:
    """The module with each tensor passed through `rounded(tensor, scale, zero)`."""
    graph, copies = fx.Graph(), {}  # type: ignore[var-annotated]
    for node in ranges.traced.graph.nodes:
        copies[node] = graph.node_copy(node, copies.__getitem__)
        is_fused = len(node.users) == 1 and kind_of(next(iter(node.users))) in CLAMPS
        if node in ranges.by_node and node.op != "output" and not is_fused:
            grid = Grid.spanning(ranges.by_node[node])
            copies[node] = graph.call_function(rounded, (copies[node], grid.scale, grid.zero))
    return fx.GraphModule(ranges.traced, graph)
