#!/usr/bin/env python3
"""Time climseg beside PyTorch on this machine's CPU, in float32. Run it with a Python that has torch.

PyTorch gets the allocator setting that suits it best, and for each figure the better of its two layouts.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys

from measure import TREE, Grid, Timing, parser_with_common_options, print_header, print_row, time_climseg

KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "68719476736"}


def time_pytorch(network: str, grid: Grid, layout: str, threads: int, steps: int) -> Timing:
    command = [sys.executable, "-B", str(TREE / "tests" / "peer" / "time_step.py"), "--preset", network]
    command += ["--grid", *map(str, grid), "--layout", layout, "--steps", str(steps)]
    environment = {**os.environ, **KEEP_FREED_MEMORY, "OMP_NUM_THREADS": str(threads)}
    figures = json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)
    return Timing(figures["train_s"], figures["predict_s"], figures["peak_mib"])


def against(ours: float, theirs: float) -> str:
    return f"{ours:.2f} s / {theirs:.2f} s = **{theirs / ours:.1f}x**"


def main() -> None:
    parser = parser_with_common_options(__doc__)
    networks = ["deep", "wide", "small", "unet", "deeplab", "cgnet"]
    parser.add_argument("--networks", nargs="+", choices=networks, default=["deep", "wide"])
    parser.add_argument("--grid", type=int, nargs=2, action="append", help="default: 384 576 and 768 1152")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    print_header("network", "grid", "training step, climseg / PyTorch", "prediction", "peak MiB to train")
    for network in args.networks:
        for grid in args.grid or [(384, 576), (768, 1152)]:
            ours = time_climseg(args, network, grid, args.threads)
            peers = [time_pytorch(network, grid, layout, args.threads, args.steps) for layout in ("nchw", "nhwc")]
            print_row(
                f"`{network}`",
                f"{grid[0]} x {grid[1]}",
                against(ours.train_s, min(peer.train_s for peer in peers)),
                against(ours.predict_s, min(peer.predict_s for peer in peers)),
                f"{ours.train_mib:.0f} / {min(peer.train_mib for peer in peers):.0f}",
            )


if __name__ == "__main__":
    main()
