"""A wrapper that checks a user's scene, and turns its mistakes into errors that name the method."""

from collections.abc import Callable, Sequence
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..errors import InputError
from ..own_code import reporting_failure
from .scene import Array, Correlated, Quantity, Scene, Variable, Variation, single

_LARGEST = float(np.finfo(np.float32).max)


def guarded(scene: Scene, rounded: bool = True) -> "Guarded":
    """The scene wrapped in `Guarded`, unless it is already."""
    return scene if isinstance(scene, Guarded) else Guarded(scene, rounded)


class Guarded(Scene):
    """`scene`, with its attributes checked once, and the shape and values of each result checked.

    Its methods get copies of their arguments. If `rounded`, observations are rounded to float32 as the
    network receives them, and enclosures follow, so a scene's author need not think of that cast.
    """

    def __init__(self, scene: Scene, rounded: bool = True) -> None:
        self.scene, self._rounded = scene, rounded
        self.name = type(scene).__name__
        self.name = str(self._attribute("name", self.name))
        self.variables = self._items("variables", Variable)
        self.shape = tuple(int(size) for size in self._items("shape", Integral))
        self.outputs, self.classes = self._items("outputs", Quantity), self._items("classes", str)
        self.variations = self._items("variations", Variation)
        self.noise = self._attribute("noise", 0.0)
        self._check_attributes()

    def _attribute(self, name: str, default: object) -> Any:
        with reporting_failure(f"the attribute {name} of the scene {self.name}"):
            return getattr(self.scene, name, default)

    def _items(self, name: str, kind: type) -> tuple[Any, ...]:
        items = self._attribute(name, ())
        if not (isinstance(items, tuple | list) and all(isinstance(item, kind) for item in items)):
            raise self._refusal(f"{name} = {items!r}", f"a tuple of {kind.__name__}")
        return tuple(items)

    def _refusal(self, found: str, expected: str) -> InputError:
        return InputError(f"the scene {self.name} has {found}: expected {expected}")

    def _check_attributes(self) -> None:
        if not self.variables:
            raise self._refusal("no variables", "at least one state variable")
        if min(self.shape, default=0) < 1:
            raise self._refusal(f"shape = {self.shape}", "the sizes of one observation, each at least 1")
        if bool(self.outputs) == bool(self.classes) or len(self.classes) == 1:
            found = f"{len(self.outputs)} outputs and {len(self.classes)} classes"
            raise self._refusal(found, "either outputs, or two or more classes")
        for kind, names in (
            ("variables", [variable.name for variable in self.variables]),
            ("outputs", [quantity.name for quantity in self.outputs]),
        ):
            if len(set(names)) < len(names):
                raise self._refusal(f"the {kind} {', '.join(names)}", "a different name for each")
        if not (isinstance(self.noise, Real) and isfinite(self.noise) and self.noise >= 0):
            raise self._refusal(f"noise = {self.noise!r}", "a finite number, at least 0")

    @property
    def certified(self) -> bool:
        return self.scene.certified

    @property
    def correlated(self) -> bool:
        return self.scene.correlated

    @property
    def prefers_correlated(self) -> bool:
        return self.scene.prefers_correlated

    @property
    def suggested_cell(self) -> tuple[float, ...]:
        widths = tuple(float(width) for width in self._items("suggested_cell", Real))
        if len(widths) != len(self.variables) or not all(width > 0 for width in widths):
            raise self._refusal(f"suggested_cell = {widths}", "one positive width for each variable")
        return widths

    def observe(self, states: Array) -> Array:
        return self._round(self._call("observe", [(self.inputs,)], states)[0])

    def observe_noisy(self, states: Array, noise: Array) -> Array:
        noise = np.broadcast_to(noise, (len(states), self.inputs))
        return self._round(self._call("observe_noisy", [(self.inputs,)], states, noise)[0])

    def truth(self, states: Array) -> Array:
        (truth,) = self._call("truth", [self._truth_shape], states)
        self._check_classes("truth", truth, states)
        return truth

    def enclose(self, low: Array, high: Array) -> tuple[Array, Array]:
        lower, upper = self._call("enclose", [(self.inputs,)] * 2, low, high)
        self._require("enclose", lower <= upper, "a lower end above its upper end", low, high)
        return self._round(lower), self._round(upper)

    def truth_range(self, low: Array, high: Array) -> tuple[Array, Array]:
        lower, upper = self._call("truth_range", [self._truth_shape] * 2, low, high)
        self._require("truth_range", lower <= upper, "a lower end above its upper end", low, high)
        for end in (lower, upper):
            self._check_classes("truth_range", end, low, high)
        return lower, upper

    def correlate(self, low: Array, high: Array) -> Correlated:
        symbols, parts = len(self.variables), ((self.inputs,), self._truth_shape)
        shapes = [shape for part in parts for shape in (part, (symbols, *part), part)]
        found = Correlated(*self._call("correlate", shapes, low, high))
        for radius in (found.private, found.truth_private):
            self._require("correlate", radius >= 0, "a negative private radius", low, high)
        if not self._rounded:
            return found
        reach = np.abs(found.shared).sum(axis=1) + found.private
        cast = 2.0**-23 * (np.abs(found.centre) + reach) + float(np.finfo(np.float32).smallest_subnormal)
        return found._replace(
            centre=np.where(reach > 0, found.centre, single(found.centre)),
            private=np.where(reach > 0, found.private + cast, 0.0),
        )

    def varied(self, name: str, value: float) -> Scene:
        with reporting_failure(f"the method varied of the scene {self.name}"):
            other = self.scene.varied(name, value)
            if not isinstance(other, Scene):
                raise InputError(f"it returned {type(other).__name__}, but a Scene was expected")
        return guarded(other, self._rounded)

    @property
    def _truth_shape(self) -> tuple[int]:
        return (len(self.outputs) or 1,)

    def _round(self, values: Array) -> Array:
        return single(values) if self._rounded else values

    def _call(self, method: str, shapes: Sequence[tuple[int, ...]], *arguments: Array) -> list[Array]:
        """A method's checked results, each [N, *shape]. It may give unflattened images, and a column flat."""
        count = len(arguments[0])
        if not count:
            return [np.zeros((0, *shape)) for shape in shapes]
        function: Callable[..., Any] = getattr(self.scene, method)
        with reporting_failure(f"the method {method} of the scene {self.name}"):
            returned = function(*(np.array(argument, np.float64) for argument in arguments))
            parts = [returned] if len(shapes) == 1 else returned
            if not isinstance(parts, tuple | list) or len(parts) != len(shapes):
                raise InputError(f"it must return {len(shapes)} arrays")
            results = []
            for part, shape in zip(parts, shapes, strict=True):
                array, flat = np.asarray(part, np.float64), (count, *shape)
                image = (*flat[:-1], *self.shape) if shape[-1] == self.inputs else flat
                if array.shape not in (flat, image, flat[:-1] if shape[-1] == 1 else flat):
                    raise InputError(f"it returned the shape {array.shape}, but {flat} was expected")
                results.append(np.ascontiguousarray(array).reshape(flat))
        where = arguments[:1] if method == "observe_noisy" else arguments
        for result in results:
            if not -_LARGEST <= result.min() <= result.max() <= _LARGEST:
                self._require(method, np.abs(result) <= _LARGEST, "a number that is not finite", *where)
        return results

    def _check_classes(self, method: str, values: Array, *where: Array) -> None:
        if self.classes:
            found = f"something other than a class from 0 to {len(self.classes) - 1}"
            self._require(method, np.isin(values, np.arange(len(self.classes))), found, *where)

    def _require(self, method: str, good: np.ndarray[Any, Any], found: str, *where: Array) -> None:
        """Raise InputError unless all is `good`. `where` is the states, or the two corners of the tiles."""
        if not good.all():
            first = int(np.argmin(good.reshape(len(good), -1).all(axis=1)))
            place = " to ".join(f"({self.describe(states[first])})" for states in where)
            subject = "the state" if len(where) == 1 else "the tile from"
            raise InputError(
                f"the method {method} of the scene {self.name} gave {found} for {subject} {place}"
            )
