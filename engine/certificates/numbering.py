"""The checker's numbers for the engine's neurons. Each reads the file, so layers are paired by value."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from ..checker.bounds import Path, Region
from ..domains.forms import Indices
from ..domains.subproblem import Side
from ..graph.network import Network, Neuron
from ..ops import ReLU

_PROBES = 2


@dataclass(frozen=True)
class Numbering:
    """Both are by the engine's layer: the checker's layer, and the number of its first neuron."""

    layers: dict[int, int]
    starts: dict[int, int]

    @staticmethod
    @np.errstate(all="ignore")
    def of(network: Network, region: Region) -> "Numbering":
        """A layer that takes other values than any of the checker's, in the region's box, is left out."""
        steps = [region.network.steps[k] for k in region.network.layers]
        lower, upper = np.sort(region.box, axis=0)
        points = np.random.default_rng(0).uniform(lower, upper, (_PROBES, len(lower)))
        theirs = np.zeros((_PROBES, region.network.neurons))
        for point, values in zip(points, theirs, strict=True):
            at = replace(
                region, box=np.stack([point, point]), ranges=np.broadcast_to(values, (2, len(values)))
            )
            for step in steps:
                values[step.neurons] = at.enclose(step.terms[0].source).middle
        tensors, layers, starts = network.run([torch.from_numpy(points)]), dict[int, int](), dict[int, int]()
        for layer in (layer for layer, each in network.activations.items() if isinstance(each, ReLU)):
            ours = tensors[network.tensors[layer]].numpy()
            for k, step in enumerate(steps):
                alike = k not in layers.values() and step.size == ours.shape[1]
                if (
                    alike
                    and step.neurons
                    and abs(ours - theirs[:, step.neurons]).max() <= 1e-7 * abs(ours).max()
                ):
                    layers[layer], starts[layer] = k, step.neurons.start
                    break
        return Numbering(layers, starts)

    def numbers(self, neurons: Indices) -> Indices:
        """For layers and positions [neurons, 2]. It is -1 where the layer is left out."""
        starts = np.array([self.starts.get(layer, -1) for layer in neurons[:, 0].tolist()], np.intp)
        return np.where(starts < 0, -1, starts + neurons[:, 1])

    def sides(self, path: Path) -> tuple[Side, ...]:
        """The checker's splits as the engine's, each neuron once, without those of an input."""
        sides = []
        for number, sign in dict(path).items():
            start, layer = max((start, layer) for layer, start in self.starts.items() if start <= number)
            sides += [Side(Neuron(layer, number - start), 0.0, sign > 0)] if layer else []
        return tuple(sides)
