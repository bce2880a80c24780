"""Set climseg's benchmark figures beside those of PyTorch's fastest mode, from the files that run.sh left."""

import json
import sys
from pathlib import Path
from typing import Any

TARGET_SPEED, TARGET_MEMORY = 1.5, 0.5


def finished_runs(folder: Path, pattern: str) -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted(folder.glob(pattern))]


def compare(folder: Path, preset: str) -> None:
    ours = finished_runs(folder, f"climseg-{preset}.json")
    theirs = finished_runs(folder, f"pytorch-{preset}-*.json")
    for run in theirs:
        mode = run["compile"] or "eager"
        print(f"{preset}: PyTorch, {mode}: {1 / run['train_s']:.1f} samples/s in {run['peak_mib']:.0f} MiB")
    if not ours:
        return
    rate, mib = ours[0]["train"]["samples_per_s"], ours[0]["train"]["device_bytes"] / 2**20
    print(f"{preset}: climseg: {rate:.1f} samples/s in {mib:.0f} MiB")
    print(f"{preset}: climseg's bare network predicts {ours[0]['predict']['samples_per_s']:.1f} samples/s")
    if theirs:
        best = min(theirs, key=lambda run: run["train_s"])
        print(
            f"{preset}: against {best['compile'] or 'eager'}, {rate * best['train_s']:.2f} times the speed "
            f"(target {TARGET_SPEED}) in {mib / best['peak_mib']:.2f} of the memory (target {TARGET_MEMORY})"
        )


if __name__ == "__main__":
    for name in ("deep", "wide"):
        compare(Path(sys.argv[1]), name)
