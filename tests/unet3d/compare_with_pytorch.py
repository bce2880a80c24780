"""For each output folder: does a step of SGD at rate 1 from FOLDER/start.h5 give FOLDER/model.h5, as it does in PyTorch,
and are the probabilities in FOLDER/masks those of PyTorch? The data is that of `series.py peer`."""

import sys

import h5py
import numpy as np
import torch
from unet3d import from_stored, load

TOLERANCE = 1e-4
# In time order, with a gap before the last file.
FILES = ("b", "a", "c")
SERIES = ((0, 1, 2, 3, 4), (5, 6))


def joined(pattern, variable):
    parts = []
    for name in FILES:
        with h5py.File(pattern.format(name)) as file:
            parts.append(file[variable][:])
    return torch.tensor(np.concatenate(parts), dtype=torch.float64)


def windows(model):
    fields = torch.stack([joined("data/{}.nc", name) for name in ("TMQ", "V850")], 1)
    low, high = (torch.tensor(model["normalization"][end][:]).double().view(-1, 1, 1) for end in ("min", "max"))
    offsets = np.arange(model.attrs["window"].item()) - model.attrs["window"].item() // 2
    steps = np.array([np.clip(step + offsets, series[0], series[-1]) for series in SERIES for step in series])
    return ((fields - low) / (high - low))[steps].transpose(1, 2)


def error(found, expected):
    return float((found - expected).norm() / expected.norm())


def errors(folder, start, end):
    network, inputs = load(start), windows(start)
    before = {path: tensor.detach().clone() for path, tensor in network.arrays()}
    stored = []
    start["weights"].visititems(lambda path, item: stored.append(path) if hasattr(item, "shape") else None)
    assert sorted(stored) == sorted(before)
    torch.nn.functional.cross_entropy(network(inputs), joined("data/{}.nc", "LABELS").long()).backward()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter -= parameter.grad
        for path, tensor in network.arrays():
            yield path, error(from_stored(end["weights"][path], tensor) - before[path], tensor - before[path])
        expected = load(end).eval()(inputs).softmax(1)
    assert expected.std((2, 3)).max() > 0.01
    yield "probability", float((joined(folder + "/masks/{}.mask.nc", "probability") - expected).abs().max())


torch.set_num_threads(1)
failed = False
for output in sys.argv[1:]:
    with h5py.File(f"{output}/start.h5") as first, h5py.File(f"{output}/model.h5") as second:
        found = dict(errors(output, first, second))
    worst = max(found, key=found.get)
    print(f"{output}: at most {found[worst]:.1e}, in {worst}")
    failed |= not all(value <= TOLERANCE for value in found.values())
sys.exit(failed)
