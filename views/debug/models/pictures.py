"""The projections of a node's abstractions, and what is drawn over them."""

from dataclasses import dataclass, field

from ....engine.diagnosis.projection.axes import Axes, Kind
from ....engine.diagnosis.projection.neuron import NeuronPicture
from ....engine.diagnosis.projection.overlay import Overlay
from ....engine.diagnosis.projection.pictures import Picture
from ....engine.diagnosis.projection.product import ProductPicture
from ....engine.graph.blocks import Block
from .diagnosis import DiagnosedNode
from .focus import Focus


@dataclass(eq=False)
class Pictures(Focus, DiagnosedNode):
    intervals: bool = False
    """Whether the interval domain is drawn over the zonotopes."""
    comparing: bool = False
    """Whether the other domains are drawn over the large projection."""
    opened: frozenset[Block] = frozenset()
    """The blocks of the graph that are not folded."""
    suggestions: dict[tuple[int, Kind], Axes] = field(default_factory=dict)
    axes: Axes | None = None
    thumbnails: tuple[Picture, ...] = ()
    picture: Picture | None = None
    overlay: Overlay | None = None
    neuron_picture: NeuronPicture | ProductPicture | None = None
