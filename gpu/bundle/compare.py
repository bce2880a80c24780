"""Set climseg's benchmark figures beside those of PyTorch's fastest mode, from the files that run.sh left."""

import json
import sys
from pathlib import Path
from typing import Any

TARGET_SPEED, TARGET_MEMORY = 1.5, 0.5
# Samples/s a GPU, from NVIDIA's logs of 16 H100s at batch 8 each in mlcommons/hpc_results_v3.0.
BEST_SUBMITTED = {"deeplab": 81.9}


def finished_runs(folder: Path, pattern: str) -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted(folder.glob(pattern))]


def samples_per_s(peer: dict[str, Any]) -> float:
    return peer["batch"] / peer["train_s"]


def compare(folder: Path, preset: str) -> None:
    ours = finished_runs(folder, f"climseg-{preset}.json")
    if ours and "stand-in" in ours[0]["backend"]:
        print(f"{preset}: this is a rehearsal without a GPU, so these figures mean nothing")
    theirs = finished_runs(folder, f"pytorch-{preset}-*.json")
    for run in theirs:
        mode = run["compile"] or "eager"
        print(f"{preset}: PyTorch, {mode}: {samples_per_s(run):.1f} samples/s in {run['peak_mib']:.0f} MiB")
    if not ours:
        return
    rate, mib = ours[0]["train"]["samples_per_s"], ours[0]["train"]["device_bytes"] / 2**20
    print(f"{preset}: climseg: {rate:.1f} samples/s in {mib:.0f} MiB, at batch {ours[0]['batch']}")
    print(f"{preset}: climseg's bare network predicts {ours[0]['predict']['samples_per_s']:.1f} samples/s")
    for run in finished_runs(folder, f"climseg-{preset}-unfused.json"):
        print(f"{preset}: climseg with CLIMSEG_GPU_FUSION=0: {run['train']['samples_per_s']:.1f} samples/s")
    if preset in BEST_SUBMITTED:
        print(
            f"{preset}: {rate / BEST_SUBMITTED[preset]:.2f} times MLPerf HPC's best {BEST_SUBMITTED[preset]} samples/s "
            "on one H100 at batch 8, which also includes reading data and exchanging gradients"
        )
    if theirs:
        best = max(theirs, key=samples_per_s)
        print(
            f"{preset}: against {best['compile'] or 'eager'}, {rate / samples_per_s(best):.2f} times the speed "
            f"(target {TARGET_SPEED}) in {mib / best['peak_mib']:.2f} of the memory (target {TARGET_MEMORY})"
        )


if __name__ == "__main__":
    for name in ("deep", "wide", "deeplab", "cgnet"):
        compare(Path(sys.argv[1]), name)
