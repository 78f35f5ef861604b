"""The exhibits that fill the Learn page: a zonotope's generators, one ReLU, and a witness moved by hand."""

from dataclasses import replace

import htpy as h
import numpy as np

from ....engine.sketches.generators import GeneratorSketch
from ....engine.sketches.relu import ReluSketch
from ....engine.sketches.witness import WitnessSketch
from ....views.learn import generators, relu
from ....views.learn.prose import Facts
from ....views.learn.witness import witness_pad
from .exhibit import Exhibit, slider
from .settings import MOST_REPEATS, Generators, Relu


def _snapped(value: float, stride: float, least: float, most: float) -> float:
    """On the grid of the arrow keys, so that the numbers stay easy to work with on paper."""
    return round(min(max(round(min(max(value, least), most) / stride) * stride, least), most), 9)


def _ratio(above: float, below: float) -> float | None:
    return above / below if below > 1e-9 else None


class GeneratorPad(Exhibit):
    def __init__(self, settings: Generators) -> None:
        self._settings, matrix = settings, settings.matrix or GeneratorSketch.matrix
        self._sketch = GeneratorSketch(
            settings.centre, settings.generators, matrix, settings.bias, settings.angle or 0, settings.repeats
        )

    def facts(self) -> Facts:
        sketch = self._sketch
        before, after, kept = sketch.before, sketch.after, sketch.intervals
        (lower0, lower1), (upper0, upper1) = before.lower.tolist(), before.upper.tolist()
        return {
            "area": before.area,
            "box_area": before.box.area,
            "fill": _ratio(100 * before.area, before.box.area),
            "lower0": lower0,
            "upper0": upper0,
            "lower1": lower1,
            "upper1": upper1,
            "generators": len(sketch.generators),
            "angle": float(sketch.angle),
            "repeats": sketch.repeats,
            "image_area": after.area,
            "interval_area": kept.area,
            "image_fill": _ratio(100 * after.area, kept.area),
            "waste": _ratio(kept.area, after.area),
            "growth": _ratio(sketch.boxes[-1].area, kept.area),
        }

    def move(self, name: str, x: float, y: float) -> None:
        sketch, reach = self._sketch, self._settings.reach
        x0, y0 = (_snapped(value, generators.STRIDE, -reach, reach) for value in (x, y))
        names = [f"generator{k}" for k in range(len(sketch.generators))]
        if name in names:
            k, moved = names.index(name), (round(x0 - sketch.centre[0], 9), round(y0 - sketch.centre[1], 9))
            if self._settings.box:
                length = max(moved[k], generators.STRIDE)
                moved = (0, length) if k else (length, 0)
            self._sketch = replace(
                sketch, generators=(*sketch.generators[:k], moved, *sketch.generators[k + 1 :])
            )
        elif name == "centre":  # It stops where the zonotope would leave the board.
            room = (reach - sketch.before.forms.radius).clip(min=0)
            x0, y0 = np.clip((x0, y0), -room, room).round(9).tolist()
            self._sketch = replace(sketch, centre=(x0, y0))
        elif name == "angle":
            self._sketch = replace(sketch, angle=_snapped(x, 1, 0, 90))
        elif name == "repeats":
            self._sketch = replace(sketch, repeats=int(_snapped(x, 1, 1, MOST_REPEATS)))
        else:
            super().move(name, x, y)

    def tools(self) -> h.Node:
        offered = {
            "angle": slider("angle", "turn by", range(91), round(self._sketch.angle), "°"),
            "repeats": slider("repeats", "steps", range(1, MOST_REPEATS + 1), self._sketch.repeats),
        }
        return [offered[name] for name in self._settings.sliders]

    def pad(self) -> h.Node:
        settings = self._settings
        stepped = settings.matrix is not None or settings.angle is not None or bool(settings.sliders)
        return generators.generator_pad(self._sketch, settings.reach, not settings.box, stepped)


class ReluPad(Exhibit):
    def __init__(self, settings: Relu) -> None:
        self._reach, self._sketch = settings.reach, ReluSketch(settings.lower, settings.upper, settings.slope)

    def facts(self) -> Facts:
        sketch = self._sketch
        best_slope, _, best_noise = sketch.deepz
        return {
            "lower": float(sketch.lower),
            "upper": float(sketch.upper),
            "undecided": sketch.unstable,
            "slope": sketch.relaxed[0],
            "height": sketch.height,
            "least": float(sketch.corners[:, 1].min()),
            "most": float(sketch.corners[:, 1].max()),
            "best_slope": best_slope,
            "best_height": 2 * best_noise,
            "excess": _ratio(sketch.height, 2 * best_noise),
        }

    def move(self, name: str, x: float, y: float) -> None:
        sketch, reach, stride = self._sketch, self._reach, relu.STRIDE
        if name == "lower":
            self._sketch = replace(sketch, lower=_snapped(x, stride, -reach, sketch.upper - stride))
        elif name == "upper":
            self._sketch = replace(sketch, upper=_snapped(x, stride, sketch.lower + stride, reach))
        elif name == "slope" and sketch.chosen is not None:
            self._sketch = replace(sketch, chosen=_snapped(x, relu.SLOPE_STRIDE, 0, 1))
        else:
            super().move(name, x, y)

    def pad(self) -> h.Node:
        return relu.relu_pad(self._sketch, self._reach)


class WitnessPad(Exhibit):
    def __init__(self, sketch: WitnessSketch) -> None:
        self._sketch, self._symbols = sketch, np.zeros(sketch.symbols)
        self._point = sketch.run(self._symbols)

    def facts(self) -> Facts:
        point = self._point
        x0, x1 = point.values[0].tolist()
        return {
            "margin": point.margin,
            "violates": point.violates,
            "bound": self._sketch.bound,
            "x0": x0,
            "x1": x1,
        }

    def move(self, name: str, x: float, y: float) -> None:
        sketch = self._sketch
        outputs = [f"output{k}" for k in range(len(sketch.loose))]
        if name == "input":
            self._symbols = sketch.with_input(self._symbols, np.array([x, y]))
        elif name in outputs:
            self._symbols = sketch.with_output(self._symbols, outputs.index(name), y)
        else:
            super().move(name, x, y)
        self._point = sketch.run(self._symbols)

    def pad(self) -> h.Node:
        return witness_pad(self._sketch, self._point)
