"""Input splitting with CROWN from the package bound-propagation, which writes a branching log as it goes.

pip install bound-propagation
python log_crown.py FOLDER
zonoscope import FOLDER/network.onnx FOLDER/property.vnnlib FOLDER/run.jsonl --trace run.zono
"""

import json
import sys
from pathlib import Path

import torch
from bound_propagation import BoundModelFactory, HyperRectangle
from torch import nn

INPUTS, FLOOR, MOST_NODES = 3, -0.12, 2000


def write_problem(folder: Path) -> nn.Module:
    """A random network, and the property that its output stays above FLOOR on [-1, 1] in each input."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(INPUTS, 24), nn.ReLU(), nn.Linear(24, 24), nn.ReLU(), nn.Linear(24, 1))
    torch.onnx.export(network, (torch.zeros(1, INPUTS),), folder / "network.onnx", dynamo=False)
    lines = [
        f"(declare-const X_{i} Real) (assert (>= X_{i} -1)) (assert (<= X_{i} 1))" for i in range(INPUTS)
    ]
    lines.append(f"(declare-const Y_0 Real) (assert (<= Y_0 {FLOOR}))")
    (folder / "property.vnnlib").write_text("\n".join(lines), encoding="utf-8")
    return network


@torch.no_grad()
def search(network: nn.Module, log_file: Path) -> None:
    bounded = BoundModelFactory().build(network)
    with log_file.open("w", encoding="utf-8") as file:

        def log(**fields: object) -> None:
            print(json.dumps(fields), file=file, flush=True)

        log(tool="bound-propagation")
        waiting, node = [(None, None, -torch.ones(1, INPUTS), torch.ones(1, INPUTS))], 0
        while waiting and node < MOST_NODES:
            parent, split, lower, upper = waiting.pop(0)
            bound = bounded.crown(HyperRectangle(lower, upper)).concretize().lower.item() - FLOOR
            log(node=node, parent=parent, split=split, bound=bound)
            if bound <= 0:
                index = int((upper - lower).argmax())
                at = float(lower[0, index] + upper[0, index]) / 2
                for side, end in (("below", 1), ("above", 0)):
                    half = [lower.clone(), upper.clone()]
                    half[end][0, index] = at
                    waiting.append((node, {"layer": 0, "index": index, "at": at, "side": side}, *half))
            node += 1
        log(end=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    search(write_problem(folder), folder / "run.jsonl")
