"""Compares the results that write_cases stored with PyTorch's, and lists the operations that occurred."""

import sys

import h5py
import numpy as np
import torch
from stored_graph import Network

TOLERANCE = 1e-4
# A gradient can be 0 but for rounding, so this share of the whole gradient's norm is added to each one's.
GRADIENT_FLOOR = 1e-2


def errors(case, network):
    def error(stored, expected, floor=0.0):
        expected = expected.detach().numpy()
        return np.linalg.norm(stored[:] - expected) / (np.linalg.norm(expected) + floor + 1e-30)

    fields = torch.tensor(case["fields"][:], dtype=torch.float64)
    yield "evaluated", error(case["evaluated"], network(fields, False))
    logits = network(fields, True)
    yield "trained", error(case["trained"], logits)
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor(case["labels"][:], dtype=torch.int64))
    (len(fields) * loss).backward()
    whole = sum(float(p.grad.square().sum()) for p in network.parameters.values() if p.requires_grad) ** 0.5
    for name, parameter in network.parameters.items():
        expected = parameter.grad if parameter.requires_grad else parameter
        yield name, error(case["gradients_and_statistics"][name], expected, GRADIENT_FLOOR * whole * parameter.requires_grad)


torch.set_num_threads(1)
operations, failed = set(), False
for path in sys.argv[1:]:
    with h5py.File(path) as file:
        network = Network(file)
        operations |= {node.operation for node in network.nodes}
        for name, found in errors(file["case"], network):
            if not found <= TOLERANCE:
                print(f"{path}: {name} is off by {found:.1e}", file=sys.stderr)
                failed = True
print(*sorted(operations))
sys.exit(failed)
