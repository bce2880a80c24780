"""Saves a checkpoint as DeepCAM does, and compares climseg's prediction and step from it with PyTorch's."""

import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import torch
from deeplab import Layers, forward
from torch.nn import functional

TOLERANCE = 1e-4
# A gradient can be 0 but for rounding, so this share of the whole gradient's norm is added to each one's.
GRADIENT_FLOOR = 1e-3
RATE, DECAY, CLASS_WEIGHTS = 0.00155, 0.01, [1.0017299, 2.6146112, 1.7164197]
CHECKPOINT = "model_step_7.cpt"
RECIPE = f"{os.environ['CLIMSEG_SOURCE']}/slurm/recipes/deepcam-mlperf.yaml"
ROLES = {"weight": "gamma", "bias": "beta", "running_mean": "mean", "running_var": "var"}


def read_samples():
    """Writes DeepCAM's kind of stats.h5, and returns the normalised fields and the labels."""
    files = [h5py.File(path)["climate"] for path in sorted(Path("data").glob("data-*.h5"))]
    fields = np.stack([file["data"][:] for file in files])
    low, high = fields.min((0, 1, 2)), fields.max((0, 1, 2))
    with h5py.File("stats.h5", "w") as stats:
        stats["climate/minval"], stats["climate/maxval"] = low, high
    labels = np.stack([file["labels_0"][:] for file in files])
    return torch.tensor((fields - low) / (high - low)).movedim(3, 1), torch.tensor(labels).long()


def logits_of(weights, fields, training):
    rows, columns = fields.shape[2:]
    padded = functional.pad(fields, (0, -columns % 16, 0, -rows % 16))
    return forward(Layers(weights, training), padded)[:, :, :rows, :columns]


def draw_weights(fields):
    """Most values are held away from ReLU's corner, where rounding would make the gradient jump."""
    weights = {}
    logits_of(weights, fields[:1, :, :1, :1], False)
    for name, tensor in weights.items():
        if name.endswith("bias"):
            tensor.view(-1).uniform_(0.9, 1.1)[3::5] *= -1
        elif name.endswith(("bn.weight", "2.weights")):
            tensor.uniform_(0.2, 0.3)
        elif "running" in name:
            tensor.add_(0.4 * torch.rand_like(tensor) - 0.2)
        elif ".rep.5." in name or "last_deconv" in name:
            tensor *= 0.1
    return weights


def save_checkpoint(weights):
    """The running statistics are views into one storage, as the reference's are."""
    running = {name: tensor for name, tensor in weights.items() if "running" in name}
    views = torch.cat(list(running.values())).split([len(tensor) for tensor in running.values()])
    model = weights | dict(zip(running, views, strict=True))
    model |= {name.replace("running_var", "num_batches_tracked"): torch.tensor(7) for name in running if "var" in name}
    assert len(model) == 529
    optimizer = {
        "state": {0: {"exp_avg": torch.zeros(3), "exp_avg_sq": torch.zeros(3)}},
        "param_groups": [{"lr": RATE, "betas": (0.9, 0.999), "bias_correction": True, "params": [0]}],
    }
    model = {f"module.{name}": tensor for name, tensor in model.items()}
    torch.save({"step": 7, "epoch": 1, "model": model, "optimizer": optimizer}, CHECKPOINT)
    torch.save({"fc.weight": torch.zeros(3, 3)}, "other.pt")
    torch.save({name: tensor for name, tensor in model.items() if "features.conv1" in name or "last" in name}, "ends.pt")


def stored(group, name, like):
    module, role = name.rsplit(".", 1)
    path = f"{name}/value" if module.endswith("pool.2") else f"{module}/{ROLES[role] if module.endswith('.bn') else role}"
    return torch.from_numpy(group[path][:]).view_as(like)


def error(found, expected, floor=0.0):
    return float(torch.dist(found, expected.to(found.dtype)) / (expected.norm() + floor))


def prediction_errors(weights, fields):
    command = f"climseg-predict --backend cpu --model {CHECKPOINT} --datadir data --no-regrid --probabilities"
    subprocess.run([*command.split(), "--output", "masks"], check=True)
    found = np.concatenate([h5py.File(path)["probability"][:] for path in sorted(Path("masks").glob("*.nc"))])
    expected = logits_of(weights, fields, False).softmax(1)
    assert expected.std((2, 3)).min() > 0.01, "the probabilities are too even to show anything"
    yield "probabilities", "", error(torch.from_numpy(found), expected)


def step_errors(weights, fields, labels):
    command = f"climseg-train --backend cpu --init-weights {CHECKPOINT} --datadir-train data --target-iou 0 --batch 2"
    subprocess.run([*command.split(), "--config", RECIPE, "--epochs", "1", "--spacing", "0", "0"], check=True)
    after = h5py.File(next(Path("output/checkpoint").glob("*.h5")))
    trained = {name: tensor.requires_grad_() for name, tensor in weights.items() if "running" not in name}
    class_weights = torch.tensor(CLASS_WEIGHTS, dtype=torch.float64)
    loss = functional.cross_entropy(logits_of(weights, fields, True), labels, class_weights, reduction="none").mean()
    loss.backward()
    reported = np.genfromtxt("output/metrics.csv", delimiter=",", names=True)["train_loss"]
    yield "loss", "", error(torch.from_numpy(reported), loss.detach())
    norm = torch.nn.utils.clip_grad_norm_(trained.values(), 1)
    assert norm > 1, "nothing was clipped"
    for name, tensor in weights.items():
        before, now = tensor.detach().float(), stored(after["weights"], name, tensor)
        if name not in trained:
            yield "running statistics", name, error(now, before)
            continue
        gradient = 10 * stored(after["optimizer/first_moment"], name, tensor)
        yield "gradient", name, error(gradient, tensor.grad, GRADIENT_FLOOR)
        # LAMB's first step is nearly the gradient's sign, so it is checked on the gradient that was just compared.
        direction = gradient / (gradient.abs() + 1e-6) + DECAY * before
        yield "change", name, error(now - before, direction * (-RATE * tensor.detach().norm() / direction.double().norm()))


torch.manual_seed(0)
torch.set_num_threads(1)
fields, labels = read_samples()
weights = draw_weights(fields)
save_checkpoint(weights)
weights, fields = {name: tensor.double() for name, tensor in weights.items()}, fields.double()
worst = {}
for kind, name, found in [*prediction_errors(weights, fields), *step_errors(weights, fields, labels)]:
    worst[kind] = max(worst.get(kind, (0, "")), (found if found >= 0 else np.inf, name))
for kind, (found, name) in worst.items():
    print(f"{kind}: off by at most {found:.1e} {name}")
sys.exit(max(worst.values())[0] > TOLERANCE)
