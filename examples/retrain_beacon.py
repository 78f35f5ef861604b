"""Train, certify, and train again on the worst states: `python examples/retrain_beacon.py`.

It saves the first map and the last. To see them side by side:

    zonoscope open before.nc after.nc --scene examples/beacon.py:Beacon
"""

import numpy as np
import torch
import xarray
from beacon import Beacon
from train_beacon import fit, new_module

from zonoscope.engine.tiler import tile, worst_states

GAP, ROUNDS, STATES = 0.05, 3, 200


def certify(module: torch.nn.Module, out: str) -> xarray.Dataset:
    result = tile(Beacon, module, gap=GAP, out=out, overwrite=True)
    print(f"The error is at most {result.bound.max():.3f} pixels, and {result.sampled.max():.3f} is real.")
    return result


if __name__ == "__main__":
    torch.set_num_threads(1)
    module, found = new_module(), []
    fit(module)
    result = before = certify(module, "before.nc")
    for _ in range(ROUNDS):
        found.append(worst_states(Beacon, result, STATES))
        images, answers = np.vstack([w.inputs for w in found]), np.vstack([w.targets for w in found])
        fit(module, (torch.from_numpy(images), torch.from_numpy(answers)))
        result = certify(module, "after.nc")
    print(f"The certified bound is {result.bound.max() / before.bound.max():.2f} of the first.")
