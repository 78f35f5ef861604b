"""A result as an xarray dataset, and back. See docs/concepts/tiler.md for the layout.

A fixed grid has one dimension for each state variable. Any other tiling lists its tiles along `tile`.
"""

import re
import zlib
from math import prod
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray

from ..errors import InputError
from ..formats.onnx import read_onnx
from .description import Description
from .grid import corners, grid_shape
from .header import Header, damaged, header_attributes, read_header
from .leaves import Leaves
from .tiles import Status, Tiles, statuses
from .tiling import Tiling

_COLUMNS = {
    "low": (("state",), "the tile's low corner"),
    "high": (("state",), "the tile's high corner"),
    "bound": (("error",), "certified upper bound on the error"),
    "sampled": (("error",), "greatest error of a sampled state"),
    "witness": (("error", "state"), "the sampled state with that error"),
    "output_low": (("output",), "least output of the network"),
    "output_high": (("output",), "greatest output of the network"),
    "truth_low": (("error",), "least true value"),
    "truth_high": (("error",), "greatest true value"),
    "blame": (("state",), "estimated share of the slack"),
    "status": ((), "status"),
}
_RESERVED = ("tile", "state", "error", "output", "end", "network", "byte")


def to_dataset(tiling: Tiling) -> xarray.Dataset:
    """The whole result, network included. Raises InputError if that came from no file or module."""
    scene, original = tiling.scene, tiling.network.original
    if original is None:
        raise InputError("the result cannot be saved: its network was not read from a file or a module")
    axes, shape = _axes(scene, tiling.grid, tiling.tiles, Tiles._fields)
    states = [v.name for v in scene.variables]
    coordinates: dict[str, Any] = {"state": states, "output": [*scene.output_names]}
    if scene.classes:
        coordinates["error"] = [error.name for error in scene.errors]
    variables: dict[str, Any] = {}
    for name in _stored(tiling.grid):
        column = tiling.column(name)
        values = column.reshape(*shape, *column.shape[1:])
        variables[name] = (*axes, *_dimensions(scene, name)), values, {"long_name": _COLUMNS[name][1]}
    variables["status"][2].update(
        flag_values=np.array(list(Status), np.int8), flag_meanings=" ".join(s.name.lower() for s in Status)
    )
    for axis, variable in enumerate(scene.variables if tiling.grid else ()):
        cells = np.arange(shape[axis]) * prod(shape[axis + 1 :])
        ends, name = np.column_stack([tiling.low[cells, axis], tiling.high[cells, axis]]), axes[axis]
        facts = {"long_name": variable.name} | ({"units": variable.unit} if variable.unit else {})
        coordinates[name] = name, np.array(variable.labels) if variable.discrete else ends.mean(axis=1), facts
        coordinates[f"{name}_bounds"] = (name, "end"), ends
    variables["network"] = "byte", np.frombuffer(original.onnx, np.int8), {"long_name": "the ONNX file"}
    arrays = [*map(tiling.column, Tiles._fields), variables["network"][1]]
    return xarray.Dataset(variables, coordinates, header_attributes(tiling, _checksum(arrays)))


def from_dataset(dataset: xarray.Dataset) -> Tiling:
    """The result in a dataset. Its form is checked, its bounds are not recomputed, and no code is run."""
    header = read_header(dataset.attrs)
    scene, plan = header.scene, header.plan
    first = grid_shape(scene, plan.cell or ())
    grid = first if plan.gap is None else None
    held = tuple(name for name in Tiles._fields if name != "blame" or header.version > 1)
    axes, shape = _axes(scene, grid, dataset.sizes.get("tile", 0), held)
    columns = {"blame": np.full((prod(shape), len(scene.variables)), np.nan)}
    for name in filter(held.__contains__, _stored(grid)):
        own = Tiles.shapes(scene)[name]
        sizes = dict(zip((*axes, *_dimensions(scene, name)), (*shape, *own), strict=True))
        dtype = np.int8 if name == "status" else np.float64
        columns[name] = _array(dataset, name, sizes, dtype).reshape(-1, *own)
    if grid:
        ends = [
            _array(dataset, f"{name}_bounds", {name: count, "end": 2}, np.float64)
            for name, count in zip(axes, shape, strict=True)
        ]
        columns["low"], columns["high"] = corners([(cells[:, 0], cells[:, 1]) for cells in ends])
    tiles = Tiles(**columns)
    onnx = _array(dataset, "network", {"byte": dataset.sizes.get("byte", 0)}, np.int8)
    if _checksum([*map(columns.__getitem__, held), onnx]) != header.checksum:
        raise damaged("its numbers are not those that were saved")
    _check_tiles(tiles, header, prod(first))
    try:
        network = read_onnx(onnx.tobytes())
    except InputError as error:
        raise InputError(f"the network in the result cannot be read: {error}") from None
    if (network.size(0), network.size(network.depth)) != (prod(scene.shape), len(scene.output_names)):
        raise damaged("its network does not have the inputs and outputs of its scene")
    leaves = Leaves(tiles)
    return Tiling(
        scene=scene,
        plan=plan,
        network=network,
        grid=grid,
        tiles=leaves.count,
        done=leaves.done,
        highest=np.array([np.fmax.reduce(errors) for errors in tiles.bound.T]),
        lower=np.array([np.fmax.reduce(errors) for errors in tiles.sampled.T]),
        column=leaves.snapshot(),
        network_name=header.network_name,
        regions=header.regions,
        **header.run,
    )


def _stored(grid: tuple[int, ...] | None) -> tuple[str, ...]:
    """The columns that are stored. A grid's corners are left out, as its coordinates hold them."""
    return Tiles._fields[2:] if grid else Tiles._fields


def _dimensions(scene: Description, name: str) -> tuple[str, ...]:
    """In regression there is one error for each output, so the two share a dimension."""
    return tuple("output" if d == "error" and not scene.classes else d for d in _COLUMNS[name][0])


def _axes(
    scene: Description, grid: tuple[int, ...] | None, tiles: int, columns: tuple[str, ...]
) -> tuple[list[str], tuple[int, ...]]:
    """The names and sizes of the dimensions that run over tiles. Names are made distinct and legal."""
    if grid is None:
        return ["tile"], (tiles,)
    names: list[str] = []
    for variable in scene.variables:
        name = re.sub(r"^(?![A-Za-z])", "s", re.sub(r"[^A-Za-z0-9_]", "_", variable.name))
        while (
            name in (*_RESERVED, *columns, *names)
            or name.endswith("_bounds")
            or re.match(r"string\d+$", name)
        ):
            name += "_"
        names.append(name)
    return names, grid


def _array(dataset: xarray.Dataset, name: str, sizes: dict[str, int], dtype: type) -> NDArray[Any]:
    if name not in dataset.variables:
        raise damaged(f"it has no variable {name}")
    found = dataset.variables[name]
    if list(found.sizes.items()) != list(sizes.items()) or found.dtype.newbyteorder("=") != dtype:
        raise damaged(f"{name} is {found.dtype} {dict(found.sizes)}: expected {np.dtype(dtype)} {sizes}")
    return np.require(found.values, dtype, ["C", "A", "W"])


def _checksum(arrays: list[NDArray[Any]]) -> str:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data, checksum)
    return f"{checksum:08x}"


def _check_tiles(tiles: Tiles, header: Header, first_grid: int) -> None:
    scene, done = header.scene, tiles.status != Status.PENDING
    low, high = np.array([(v.low, v.high) for v in scene.variables]).T
    if not ((low <= tiles.low) & (tiles.low <= tiles.high) & (tiles.high <= high)).all():
        raise damaged("a tile lies outside the state space")
    discrete = [v.discrete for v in scene.variables]
    if (np.floor(tiles.low[:, discrete]) != tiles.high[:, discrete]).any():
        raise damaged("a tile does not have one value of a discrete variable")
    if abs(scene.volumes(tiles.low, tiles.high).sum() - 1) > 1e-6:
        raise damaged("its tiles do not add up to the state space")
    if not np.isin(tiles.status[done], statuses(scene)).all():
        raise damaged("a tile has a status that its scene cannot give")
    known = (tiles.sampled, done), (tiles.bound, done & scene.certified)
    if any((np.isnan(errors) == expected[:, None]).any() for errors, expected in known):
        raise damaged("a tile's errors do not agree with its status")
    if not done.all() and (header.run["complete"] or len(done) != first_grid):
        raise damaged("some of its tiles were never computed")
