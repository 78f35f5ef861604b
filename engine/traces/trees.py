"""The members that hold a trace's tree: one JSON object, and a bare array for each column."""

import numpy as np
from numpy.typing import NDArray

from ..domains.catalogue import recorded_domain
from ..domains.deepz import DEEPZ
from ..domains.forms import Array, Indices
from ..errors import InputError
from ..proofs.columns import Columns
from ..proofs.counterexample import Counterexample
from ..proofs.snapshot import TreeSnapshot
from ..proofs.tree import MAX_NODES, MAX_NOTE, ProofTree, Refutation
from ..search.options import Options
from ..specs.problem import Problem
from . import settings
from .archive import Archive, array_members
from .bookmarks import Detached, bookmark_members, read_bookmarks
from .claims import claim_members, read_claims
from .fields import Fields, damaged, to_json
from .ranges import range_members, read_ranges
from .saved import Ending, Saved
from .validation import validate, validate_branches, validated_index

_OUTLINE = "tree.json"
_BISECTION, _TIGHTENING = 1, 2


def tree_members(
    trace: ProofTree, options: Options | None, ending: Ending | None, detached: Detached
) -> dict[str, bytes]:
    """Another thread may be extending the trace meanwhile."""
    trace = trace.prefix(trace.fixes)
    _check_size(trace.size(trace.fixes))
    columns = trace.columns()
    outline: settings.Json = {
        "fixes": trace.fixes,
        "examined": trace.examined,
        "critical": trace.critical,
        "domain": trace.domain.name,
        "search": settings.search_json(trace.search),
        "authors": [settings.author_json(author) for author in columns.authors],
        "options": options and settings.options_json(options),
        "ending": ending and settings.ending_json(ending),
        "counterexample": None,
    }
    arrays = {
        "nodes/bounds.f64": columns.bounds,
        "nodes/seen.f64": columns.seen,
        "fixes/node.i32": columns.divided,
        "fixes/branches.i32": columns.branches,
        "fixes/author.i32": columns.author,
        "fixes/condition.i32": columns.condition,
        "fixes/seconds.f64": columns.seconds,
        "fixes/targets.i32": columns.target_counts,
        "targets/layer.i32": columns.targets[:, 0],
        "targets/position.i32": columns.targets[:, 1],
        "targets/at.f64": columns.at,
    }
    if trace.refutation is not None:
        node, found = trace.refutation
        outline["counterexample"] = {
            "node": node,
            "region": found.region,
            "condition": found.condition,
            "by_hand": found.by_hand,
        }
        arrays |= {"counterexample/inputs.f64": found.inputs, "counterexample/outputs.f64": found.outputs}
    optional = bookmark_members(trace, detached) | range_members(trace, columns) | claim_members(trace)
    return {_OUTLINE: to_json(outline), **array_members(arrays), **optional}


def read_tree(archive: Archive, problem: Problem, layers: Indices) -> Saved:
    """`layers` has the problem's number for each layer that the tree names."""
    outline = archive.fields(_OUTLINE)
    examined = outline.index("examined", len(problem.property.regions) + 1)
    columns = _read_columns(archive, outline, problem, layers, examined)
    domain = recorded_domain(settings.read_name(outline, "domain") if archive.version >= 3 else "deepz")
    if domain is not DEEPZ and columns.tightens.any():
        raise damaged(f"it tightens, which the domain {domain.name} cannot")
    trace = ProofTree(problem, settings.read_search(outline.object("search")), domain)
    trace.fill(columns)
    trace.examined = examined
    if outline.has("critical"):
        critical = outline.index("critical", len(layers))
        trace.critical = critical and min(int(layers[critical - 1]) + 1, problem.network.depth)
    detached = read_bookmarks(archive, trace)
    read_ranges(archive, trace, columns)
    trace.claims = read_claims(archive, trace, columns.widths)
    if outline.has("counterexample"):
        trace.refutation = _read_refutation(archive, outline.object("counterexample"), trace)
    options = ending = None
    if outline.has("options"):
        options = settings.read_options(outline.object("options"), domain)
    if outline.has("ending"):
        ending = settings.read_ending(outline.object("ending"), TreeSnapshot.latest(trace).verdict)
    return Saved(trace, options, ending, detached)


def _read_columns(
    archive: Archive, outline: Fields, problem: Problem, layers: Indices, examined: int
) -> Columns:
    """Each array's length follows from those before it, and is compared before the array is unpacked."""
    regions, fixes = problem.property.regions, outline.index("fixes", MAX_NODES)
    divided, branches, author, condition, target_counts = (
        archive.indices(f"fixes/{name}.i32", fixes)
        for name in ("node", "branches", "author", "condition", "targets")
    )
    validate_branches(target_counts, branches)
    _check_size(len(regions) + int(branches.sum()))
    tree_index = validated_index(len(regions), divided, branches)
    widths = np.array([len(region.conditions) for region in regions])[tree_index.root]
    targets = [
        archive.indices(f"targets/{name}.i32", int(target_counts.sum())) for name in ("layer", "position")
    ]
    # An input keeps the layer 0, and a layer that does not exist stays one.
    known = np.append(layers, problem.network.depth + 1)[targets[0].clip(max=len(layers))]
    if archive.version >= 3:
        at, inputs = archive.floats("targets/at.f64", len(known)), targets[0] == 0
    else:
        at, inputs = _split_points(archive, target_counts, targets[0])
    targets[0] = np.where(inputs, 0, known)
    columns = Columns(
        widths=widths,
        bounds=archive.floats("nodes/bounds.f64", int(widths.sum())),
        seen=archive.floats("nodes/seen.f64", len(widths)),
        divided=divided,
        branches=branches,
        author=author,
        condition=condition,
        seconds=archive.floats("fixes/seconds.f64", fixes),
        at=at,
        target_counts=target_counts,
        targets=np.column_stack(targets),
        authors=tuple(map(settings.read_author, outline.objects("authors"))),
    )
    validate(problem, columns, tree_index, examined)
    return columns


def _split_points(archive: Archive, counts: Indices, layers: Indices) -> tuple[Array, NDArray[np.bool_]]:
    """Each split's value, and whether it is a bisection, in formats 1 and 2. They split neurons at 0."""
    kinds = archive.indices("fixes/kind.u8", len(counts))
    if (kinds > _TIGHTENING).any():
        raise damaged(f"it has a fix of the unknown kind {kinds.max()}")
    bisects, at = (kinds == _BISECTION).repeat(counts), np.zeros(len(layers))
    if (
        ((kinds == _TIGHTENING) != (counts == 0)).any()
        or (counts[kinds == _BISECTION] > 1).any()
        or layers[bisects].any()
    ):
        raise damaged("the kind of a fix does not suit its neurons or inputs")
    at[bisects] = archive.floats("bisections/at.f64", int(bisects.sum()))
    return at, bisects


def _read_refutation(archive: Archive, fields: Fields, trace: ProofTree) -> Refutation:
    property = trace.problem.property
    region = fields.index("region", trace.roots)
    condition = fields.index("condition", len(property.regions[region].conditions))
    node = fields.index("node", trace.size(trace.fixes))
    if trace.subproblem(node).region != region:
        raise damaged(f"its counterexample is for input box {region}, but sub-problem {node} is not")
    inputs = archive.floats("counterexample/inputs.f64", property.inputs)
    outputs = archive.floats("counterexample/outputs.f64", property.given.outputs)
    if not (np.isfinite(inputs).all() and np.isfinite(outputs).all()):
        raise damaged("its counterexample is not finite")
    # A file without the field says it with this note, in the bookmark of the counterexample.
    note = f"Tried by hand: ({', '.join(f'{value:.6g}' for value in inputs[:MAX_NOTE])})"[:MAX_NOTE]
    by_hand = fields.get("by_hand", bool) if fields.has("by_hand") else trace.bookmarks.get(node) == note
    return Refutation(node, Counterexample(region, condition, inputs, outputs, by_hand))


def _check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"the trace is too large: {nodes:,} sub-problems, and the limit is {MAX_NODES:,}")
