"""Charts as HoloViews objects. `__all__` is public, and described in docs/how-to/notebooks.md.

Importing this loads HoloViews' Bokeh backend, with its scripts and styles in the notebook itself.
"""

from collections.abc import Mapping

import holoviews as hv

from ...engine.errors import InputError
from ...engine.evaluation.record import Evaluation
from ...engine.evaluation.storage import load_evaluation
from ...engine.formats.files import AnyPath, stem
from ...engine.formats.result_rows import read_result_rows
from ...engine.search.inspection import index
from ...engine.threads import one_thread
from ...engine.tiler.storage import load_tiling
from ...engine.tiler.tiling import Tiling
from ...views.charts import runs
from ...views.charts import tiling as tiling_charts
from ...views.charts.drawing import overlay_of
from ...views.compare.methods import by_method
from ...views.debug import projection as projection_view
from ...views.evaluate.curves import curves
from ...views.tiler.heatmap import Layer, layers
from ...views.tiler.window import Window
from ..components.assets import light_palette
from ..pages.debug.detail import nothing_drawn
from .offline import keep_styles_inline
from .scenes import layer_scene, layer_title
from .sources import Source, opening

__all__ = ["accuracy", "bounds", "cactus", "distribution", "heatmap", "projection"]

_MOST_PIXELS = 4000

hv.extension("bokeh", inline=True, logo=False)
keep_styles_inline()


def bounds(source: Source, *, by: str = "fixes", label: str = "") -> hv.Curve:
    """The bound that is proved after each fix, against "fixes" or against the "seconds" that they took."""
    if by not in ("fixes", "seconds"):
        raise InputError(f"by is {by!r}: expected 'fixes' or 'seconds'")
    moment, tactic = opening(source)
    label = (label or tactic.strategy) + ", unchecked" * moment.unchecked
    return runs.bound_curve(moment.snapshot(), by == "seconds", label)


def cactus(table: AnyPath, *, label: str = "") -> hv.Curve | hv.Overlay:
    """The seconds of each solved row of a table of `zonoscope batch`, in rising order.

    A table with several strategies or domains has a curve for each. Of several seeds it is the median.
    """
    rows = read_result_rows(table)
    if len(methods := by_method(rows)) == 1:
        return runs.cactus_curve(rows, label or stem(table))
    return hv.Overlay([runs.cactus_curve(own, f"{label} {name}".strip()) for name, own in methods.items()])


def accuracy(evaluation: Evaluation | AnyPath, *, method: str | int = -1) -> hv.Overlay:
    """The certified and the attacked accuracy against the radius, with the undecided band between them."""
    found = evaluation if isinstance(evaluation, Evaluation) else load_evaluation(evaluation)
    return overlay_of(curves(found, found.method(method)), light_palette(), "")


@one_thread()
def projection(
    source: Source,
    node: int = 0,
    *,
    layer: int = -1,
    neurons: tuple[int, int] | None = None,
    condition: int | None = None,
    domains: bool = False,
) -> hv.Overlay:
    """A layer's abstraction, as on the page. With `domains`, the other domains are drawn over it."""
    scene = layer_scene(source, node, layer, neurons, condition, domains)
    if scene.picture is None:
        raise InputError(nothing_drawn(scene))
    title = layer_title(scene) + ", unchecked" * scene.unchecked
    return overlay_of(projection_view.projection(scene, scene.picture), light_palette(), title)


def heatmap(
    result: AnyPath,
    output: int = 0,
    *,
    layer: str | None = None,
    axes: tuple[str, str] | None = None,
    fixed: Mapping[str, float | str] | None = None,
    size: tuple[int, int] = (360, 320),
) -> hv.DynamicMap:
    """A map of a result file of Tiler. Each pixel has the greatest value of any tile under it.

    Args:
        layer: "bound", "sampled", "gap" or, for a classifier, "status". By default the page's first.
        axes: the names of the variables across and up. By default the first two that are continuous.
        fixed: values of other variables, by name. The maximum is taken over those that are left.
        size: the width and the height in pixels.
    """
    tiling = load_tiling(result)
    offered = layers(tiling)
    if layer is not None and layer not in offered:
        raise InputError(f"the layer is {layer!r}: this result has {', '.join(offered)}")
    if axes is not None and len(axes) != 2:
        raise InputError(f"the axes are {axes!r}: expected the names of two variables")
    if len(size) != 2 or not all(isinstance(side, int) and 0 < side <= _MOST_PIXELS for side in size):
        raise InputError(f"the size is {size!r}: expected a width and a height from 1 to {_MOST_PIXELS:,}")
    whole = Window.whole(tiling.scene, axes and (_variable(tiling, axes[0]), _variable(tiling, axes[1])))
    held = tuple(_held(tiling, whole, name, value) for name, value in (fixed or {}).items())
    window = Window(whole.axes, whole.frame, size, held)
    output = index("the output", output, len(tiling.scene.errors))
    return tiling_charts.heatmap(tiling, Layer(layer or offered[0]), output, window)


def distribution(result: AnyPath, output: int = 0) -> hv.Histogram:
    """How much of the state space has each bound, or each sampled error if the scene is not certified."""
    tiling = load_tiling(result)
    return tiling_charts.histogram(tiling, index("the output", output, len(tiling.scene.errors)))


def _variable(tiling: Tiling, name: str) -> int:
    names = [variable.name for variable in tiling.scene.variables]
    if name not in names:
        raise InputError(f"the scene has no variable {name!r}: it has {', '.join(names)}")
    return names.index(name)


def _held(tiling: Tiling, window: Window, name: str, value: float | str) -> tuple[int, float]:
    variable = tiling.scene.variables[axis := _variable(tiling, name)]
    if axis in window.axes:
        raise InputError(f"{name} is an axis of the map, so it cannot be fixed")
    if value in variable.labels:
        return axis, variable.labels.index(str(value))
    if variable.discrete or isinstance(value, str) or not variable.low <= value <= variable.high:
        allowed = (
            " or ".join(map(repr, variable.labels)) or f"a number from {variable.low} to {variable.high}"
        )
        raise InputError(f"{name} is fixed at {value!r}: expected {allowed}")
    return axis, value
