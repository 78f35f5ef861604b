"""Single views of the Debug page, as HTML that needs no server and no script."""

import re
from functools import cache

import htpy as h
from markupsafe import Markup

from ...engine.domains.bounds import most_blamed
from ...engine.threads import one_thread
from ...views.chart import chart
from ...views.debug import graph as graph_view
from ...views.debug import projection as projection_view
from ...views.debug import waterfall as waterfall_view
from ...views.debug.geometry import GRAPH_SIZE
from ...views.debug.models.node import SelectedNode
from ...views.drawing import legend
from ...views.markup import heading, note
from ..components.assets import asset
from ..pages.debug.detail import nothing_drawn
from .scenes import layer_scene, layer_title, node_scene
from .sources import Source

_CLASS = "zonoscope-figure"


class Figure:
    """Jupyter displays it. `html` is the same fragment, with its styles."""

    def __init__(self, title: str, scene: SelectedNode, content: h.Node, width: int) -> None:
        self._title = f"{title} of node {scene.node}"
        doubt = note("Unchecked: the bounds on record may be a file's claims.") if scene.unchecked else None
        card = h.div(class_=[_CLASS, "mathjax_ignore", "tex2jax_ignore"], style=f"width:{width + 24}px")[
            h.style[Markup(_styles())], content, doubt
        ]
        self.html = "".join(card.iter_chunks())  # Plain text: htpy's own would escape what is added to it.

    def __repr__(self) -> str:
        return f"<zonoscope figure: {self._title}>"

    def _repr_html_(self) -> str:
        return self.html


@one_thread()
def graph(source: Source, node: int = 0, *, condition: int | None = None) -> Figure:
    """A node's dependency graph, with its diagnosis and a small projection of each abstraction."""
    scene = node_scene(source, node, condition)
    content = [graph_view.graph_heading(scene), graph_view.graph(scene, *GRAPH_SIZE)]
    return Figure("dependency graph", scene, content, GRAPH_SIZE[0])


@one_thread()
def projection(
    source: Source,
    node: int = 0,
    *,
    layer: int = -1,
    neurons: tuple[int, int] | None = None,
    condition: int | None = None,
    domains: bool = False,
) -> Figure:
    """A layer's zonotope, on two of its neurons or else on the axes that the page would choose."""
    scene = layer_scene(source, node, layer, neurons, condition, domains)
    content: list[h.Node] = [heading(layer_title(scene))]
    if scene.picture:
        drawing = projection_view.projection(scene, scene.picture)
        content += [chart(drawing, 500, 340), h.div(".legend")[legend(drawing)]]
    else:
        content.append(note(nothing_drawn(scene)))
    return Figure(f"layer {scene.layer}", scene, content, 500)


@one_thread()
def waterfall(source: Source, node: int = 0, *, condition: int | None = None) -> Figure:
    """Where a node's margin goes. The layer of the most blamed neuron is unfolded."""
    scene = node_scene(source, node, condition)
    if scene.state and scene.bound and (neuron := most_blamed(scene.state, scene.bound)):
        scene.unfolded = waterfall_view.keys_to(scene, neuron.layer)
    return Figure("waterfall", scene, waterfall_view.waterfall(scene) or note(nothing_drawn(scene)), 420)


@cache
def _styles() -> str:
    """The page's own style sheets, nested so that they reach nothing else and outweigh the notebook's."""
    sheets = "".join(asset(f"{name}.css") for name in ("theme", "views", "figure"))
    sheets = sheets.replace('html[data-theme="dark"]', '[data-jp-theme-light="false"] &')
    sheets = re.sub(r"^(html|body)\b", "&", sheets, flags=re.MULTILINE)
    return f"{f'.{_CLASS}' * 3} {{{sheets}}}"
