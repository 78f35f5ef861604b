"""The attributes of a result file: its format, its scene, its options and how far the run got."""

import json
from collections.abc import Mapping
from math import isfinite
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..errors import InputError
from .description import Description
from .plan import Plan
from .scene import Quantity, Variable
from .tiling import Tiling

__all__ = ["FORMAT", "Header", "damaged", "header_attributes", "read_header"]

FORMAT = 1
_FORMAT_KEY = "zonoscope_tiler_format"
_T = TypeVar("_T")


class Header(NamedTuple):
    scene: Description
    plan: Plan
    bounded: int
    seconds: float
    complete: bool
    converged: bool
    reason: str
    checksum: str


def damaged(cause: str) -> InputError:
    return InputError(f"the Tiler result is damaged: {cause}")


def header_attributes(tiling: Tiling, checksum: str) -> dict[str, object]:
    scene, plan = tiling.scene, tiling.plan
    variables = [
        {"name": v.name, "low": v.low, "high": v.high, "unit": v.unit, "labels": v.labels}
        for v in scene.variables
    ]
    run = {name: getattr(tiling, name) for name in ("bounded", "seconds", "complete", "converged", "reason")}
    return {
        _FORMAT_KEY: np.int32(FORMAT),
        "title": f"{'Certified' if scene.certified else 'Sampled, not certified,'} errors in {scene.name!a}",
        "scene": json.dumps(vars(scene) | {"variables": variables, "outputs": [*map(vars, scene.outputs)]}),
        "plan": json.dumps(vars(plan), default=lambda number: number.item()),
        "run": json.dumps(run),
        "checksum": checksum,
    }


def read_header(attributes: Mapping[Any, Any]) -> Header:
    version = attributes.get(_FORMAT_KEY)
    if not isinstance(version, int | np.integer) or version < 1:
        raise InputError("this is a netCDF file, but not a Tiler result")
    if version > FORMAT:
        raise InputError(
            f"the result has format {version}, but this zonoscope reads up to {FORMAT}: upgrade it"
        )
    scene, plan, run = (_object(attributes, name) for name in ("scene", "plan", "run"))
    try:
        header = Header(
            _scene(scene),
            _plan(plan),
            _get(run, "bounded", int),
            _get(run, "seconds", float),
            _get(run, "complete", bool),
            _get(run, "converged", bool),
            _get(run, "reason", str),
            _get(attributes, "checksum", str),
        )
    except InputError as error:
        raise damaged(str(error)) from None
    if len(header.plan.cell or ()) != len(header.scene.variables) or min(header.bounded, header.seconds) < 0:
        raise damaged("its options or its counts do not suit its scene")
    return header


def _object(attributes: Mapping[Any, Any], name: str) -> dict[str, Any]:
    try:
        found = json.loads(attributes[name])
    except (KeyError, TypeError, ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise damaged(f"the attribute {name} is not a JSON object")
    return found


def _scene(fields: dict[str, Any]) -> Description:
    variables = tuple(
        Variable(
            _get(v, "name", str),
            _get(v, "low", float),
            _get(v, "high", float),
            _get(v, "unit", str),
            labels=_each(v, "labels", str),
        )
        for v in _each(fields, "variables", dict)
    )
    scene = Description(
        name=_get(fields, "name", str),
        variables=variables,
        shape=_each(fields, "shape", int),
        outputs=tuple(
            Quantity(_get(q, "name", str), _get(q, "unit", str)) for q in _each(fields, "outputs", dict)
        ),
        classes=_each(fields, "classes", str),
        noise=_get(fields, "noise", float),
        certified=_get(fields, "certified", bool),
        reference=_get(fields, "reference", str),
        fingerprint=_get(fields, "fingerprint", str),
    )
    if not variables or bool(scene.outputs) == bool(scene.classes) or min(scene.shape, default=1) < 1:
        raise InputError("its scene needs variables, a shape, and either outputs or classes")
    return scene


def _plan(fields: dict[str, Any]) -> Plan:
    return Plan(
        cell=_each(fields, "cell", float),
        gap=None if fields.get("gap") is None else _get(fields, "gap", float),
        correlated=_get(fields, "correlated", bool),
        seed=_get(fields, "seed", int),
        max_tiles=_get(fields, "max_tiles", int),
    )


def _get(fields: Mapping[Any, Any], name: str, kind: type[_T]) -> _T:
    value = fields.get(name)
    if kind is float and type(value) is int and abs(value) < 2**63:
        value = float(value)
    if type(value) is not kind or (isinstance(value, float) and not isfinite(value)):
        raise InputError(f"{name} is {value!r:.40}: expected a value of type {kind.__name__}")
    return value


def _each(fields: Mapping[Any, Any], name: str, kind: type[_T]) -> tuple[_T, ...]:
    return tuple(_get({name: value}, name, kind) for value in _get(fields, name, list))
