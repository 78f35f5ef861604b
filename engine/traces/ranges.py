"""The optional members that hold the ranges which a trace's tightenings have found. `check` reads none."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from ..domains.domain import Ranges
from ..domains.range_record import BYTES_A_NEURON, MOST_BYTES, plausible
from ..domains.subproblem import SubProblem
from ..graph.network import Network
from ..proofs.columns import Columns
from ..proofs.tree import ProofTree
from .archive import Archive, array_members
from .fields import damaged, to_json

_OUTLINE = "ranges.json"
_MOST_TIGHTENINGS = 4096
"""Only the first so many are looked at. Each takes a walk from its root."""


def range_members(trace: ProofTree, columns: Columns) -> dict[str, bytes]:
    fixes, ends, known = list[int](), list[torch.Tensor](), dict[int, SubProblem]()
    for fix in np.flatnonzero(columns.tightens)[:_MOST_TIGHTENINGS].tolist():
        if len(fixes) == len(trace.ranges):
            break
        if ranges := trace.ranges.get(trace.subproblem(trace.size(fix), known)):
            fixes.append(fix)
            ends.append(torch.cat([torch.stack(list(each)) for each in ranges.values()], dim=1))
    if not fixes:
        return {}
    sizes = _sizes(trace.problem.network)
    arrays: dict[str, ArrayLike] = {
        "ranges/fix.i32": fixes,
        "ranges/sizes.i32": sizes,
        "ranges/ends.f64": torch.stack(ends).numpy(),
    }
    return {_OUTLINE: to_json({"tightenings": len(fixes), "layers": len(sizes)}), **array_members(arrays)}


def read_ranges(archive: Archive, trace: ProofTree, columns: Columns) -> None:
    """Fill in `trace.ranges`, unless the version that wrote them had other layers for the network."""
    if _OUTLINE not in archive:
        return
    outline, network = archive.fields(_OUTLINE), trace.problem.network
    sizes, layers = _sizes(network), outline.index("layers", 2**31)
    if not sizes or layers != len(sizes) or archive.indices("ranges/sizes.i32", layers).tolist() != sizes:
        return
    count = outline.index(
        "tightenings", min(MOST_BYTES // (BYTES_A_NEURON * sum(sizes)), _MOST_TIGHTENINGS) + 1
    )
    fixes, known = archive.indices("ranges/fix.i32", count), dict[int, SubProblem]()
    if not np.isin(fixes, np.flatnonzero(columns.tightens)).all():
        raise damaged("it has ranges for a fix that is no tightening")
    numbers = archive.floats("ranges/ends.f64", count * 3 * sum(sizes)).reshape(count, 3, sum(sizes))
    for fix, ends in zip(fixes.tolist(), torch.from_numpy(numbers), strict=True):
        if not plausible(ends):
            raise damaged(f"the ranges of fix {fix} are not finite, or not in order")
        parts = (Ranges(*part) for part in ends.split(sizes, dim=1))
        trace.ranges[trace.subproblem(trace.size(fix), known)] = dict(
            zip(network.activations, parts, strict=True)
        )


def _sizes(network: Network) -> list[int]:
    return [network.size(layer) for layer in network.activations]
