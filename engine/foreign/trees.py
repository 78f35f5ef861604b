"""Another verifier's tree as it was read, in the problem's own layers, boxes and conditions."""

from dataclasses import dataclass

from ..graph.network import Network
from ..proofs.claims import Kind
from ..proofs.fixes import Split


@dataclass(eq=False, slots=True)
class Branch:
    """A node. `kind` is None if the tool claims nothing of it. With a `split` it has two `branches`."""

    kind: Kind | None = None
    bound: float = 0.0
    split: Split | None = None
    branches: tuple["Branch", ...] = ()

    @property
    def closed(self) -> bool:
        """Whether the tool claims that no input here is unsafe."""
        return self.kind == "proved" or (self.kind == "bound" and self.bound > 0)


@dataclass(frozen=True)
class ForeignTree:
    """Of the input box `region`, and of one of its conditions or with None of them all."""

    tool: str
    region: int
    condition: int | None
    root: Branch


def file_layers(network: Network) -> list[int]:
    """The layers that the file's own activations read, in order: none from inside a pooling or a softmax."""
    operators = {layer: network.nodes[network.tensors[layer]].operator for layer in network.activations}
    return [
        layer
        for layer, each in network.activations.items()
        if each.elementwise
        and (operators[layer] in each.onnx or operators[layer].lower() == each.name.lower())
    ]
