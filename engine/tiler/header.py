"""The attributes of a result file: its format, its scene, its options and how far the run got."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..traces.fields import Fields
from ..traces.fields import damaged as damaged_trace
from ..traces.problems import network_digest
from .description import Description
from .plan import Plan
from .region import Region
from .scene import Quantity, Variable
from .tiling import Tiling

FORMAT = 2
_FORMAT_KEY = "zonoscope_tiler_format"
_ITEM = "an item"
_RUN: dict[str, type] = {"bounded": int, "seconds": float, "complete": bool, "converged": bool, "reason": str}
"""The fields of a `Tiling` that say how far its run got."""


class Header(NamedTuple):
    scene: Description
    plan: Plan
    run: dict[str, Any]
    checksum: str
    network_name: str
    version: int
    regions: tuple[Region, ...]


def damaged(cause: str) -> InputError:
    return InputError(f"the Tiler result is damaged: {cause}")


def scene_json(scene: Description) -> dict[str, object]:
    variables = [
        {"name": v.name, "low": v.low, "high": v.high, "unit": v.unit, "labels": v.labels}
        for v in scene.variables
    ]
    return vars(scene) | {"variables": variables, "outputs": [*map(vars, scene.outputs)]}


def header_attributes(tiling: Tiling, checksum: str) -> dict[str, object]:
    """The netCDF attributes of a result whose arrays have this checksum."""
    scene, plan, network = tiling.scene, tiling.plan, tiling.network_name
    kind = "Certified" if scene.certified else "Sampled, not certified,"
    return {
        _FORMAT_KEY: np.int32(FORMAT),
        "title": f"{kind} errors{f' of {network!a}' if network else ''} in {scene.name!a}",
        "scene": json.dumps(scene_json(scene)),
        "network_file": json.dumps({"name": network, "sha256": network_digest(tiling.network)}),
        "plan": json.dumps(vars(plan), default=lambda number: number.item()),
        "run": json.dumps({name: getattr(tiling, name) for name in _RUN}),
        "regions": json.dumps({"worst": [region_json(region) for region in tiling.regions]}),
        "checksum": checksum,
    }


def read_header(attributes: Mapping[Any, Any]) -> Header:
    """Parse a result file's attributes. Raises InputError if they are foreign, damaged or too new."""
    version = attributes.get(_FORMAT_KEY)
    if not isinstance(version, int | np.integer) or version < 1:
        raise InputError("this is a netCDF file, but not a Tiler result")
    if version > FORMAT:
        raise InputError(
            f"the result has format {version}, but this zonoscope reads up to {FORMAT}: upgrade it"
        )
    try:
        header = _header(Fields("its attributes", dict(attributes)), int(version))
    except InputError as error:  # `Fields` speaks of a trace.
        raise damaged(str(error).removeprefix(str(damaged_trace("")))) from None
    scene, plan, run = header[:3]
    if len(plan.cell or ()) != len(scene.variables) or min(run["bounded"], run["seconds"]) < 0:
        raise damaged("its options or its counts do not suit its scene")
    return header


def _header(attributes: Fields, version: int) -> Header:
    def parsed(name: str) -> Fields:
        return Fields.parse(f"the attribute {name}", attributes.text(name).encode())

    scene, plan, run = read_scene(parsed("scene")), parsed("plan"), parsed("run")
    return Header(
        scene,
        _plan(plan),
        {name: run.text(name) if kind is str else run.get(name, kind) for name, kind in _RUN.items()},
        attributes.text("checksum"),
        parsed("network_file").text("name") if attributes.has("network_file") else "",
        version,
        tuple(_region(each, scene) for each in parsed("regions").objects("worst")) if version > 1 else (),
    )


def region_json(region: Region) -> dict[str, object]:
    """A bound that is not finite is None."""
    causes = [{"name": name, "slack": slack} for name, slack in region.causes]
    return region._asdict() | {"bound": region.bound if np.isfinite(region.bound) else None, "causes": causes}


def _region(fields: Fields, scene: Description) -> Region:
    low, high, state = (
        tuple(x.get(_ITEM, float) for x in _items(fields, key)) for key in ("low", "high", "state")
    )
    for values in (low, high, state):
        if len(values) != len(scene.variables) or not all(
            v.low <= x <= v.high for v, x in zip(scene.variables, values, strict=True)
        ):
            raise InputError("a region lies outside the state space")
    bound = fields.get("bound", float) if fields.has("bound") else np.inf
    causes = tuple((each.text("name"), each.get("slack", float)) for each in fields.objects("causes"))
    return Region(
        fields.index("output", len(scene.errors)), low, high, fields.get("seen", float), state, bound, causes
    )


def read_scene(fields: Fields) -> Description:
    """The inverse of `scene_json`. Raises InputError if a field is missing or wrong."""
    variables = tuple(map(_variable, fields.objects("variables")))
    scene = Description(
        name=fields.text("name"),
        variables=variables,
        shape=tuple(size.get(_ITEM, int) for size in _items(fields, "shape")),
        outputs=tuple(Quantity(q.text("name"), q.text("unit")) for q in fields.objects("outputs")),
        classes=_texts(fields, "classes"),
        noise=fields.get("noise", float),
        certified=fields.get("certified", bool),
        reference=fields.text("reference"),
        fingerprint=fields.text("fingerprint"),
    )
    if not variables or bool(scene.outputs) == bool(scene.classes) or min(scene.shape, default=1) < 1:
        raise InputError("its scene needs variables, a shape, and either outputs or classes")
    return scene


def _variable(fields: Fields) -> Variable:
    name, low, high = fields.text("name"), fields.get("low", float), fields.get("high", float)
    return Variable(name, low, high, fields.text("unit"), labels=_texts(fields, "labels"))


def _plan(fields: Fields) -> Plan:
    return Plan(
        cell=tuple(width.get(_ITEM, float) for width in _items(fields, "cell")),
        gap=fields.get("gap", float) if fields.has("gap") else None,
        correlated=fields.get("correlated", bool),
        seed=fields.get("seed", int),
        max_tiles=fields.get("max_tiles", int),
    )


def _items(fields: Fields, key: str) -> list[Fields]:
    """Each value of a list, as an object with the one field `_ITEM`."""
    return [Fields(key, {_ITEM: value}) for value in fields.get(key, list)]


def _texts(fields: Fields, key: str) -> tuple[str, ...]:
    return tuple(item.text(_ITEM) for item in _items(fields, key))
