#!/usr/bin/env python3
"""Time climseg beside PyTorch, ONNX Runtime and OpenVINO on this machine's CPU, in float32.

Run it with a Python that has torch, onnx, onnxruntime and openvino. After a step of warm-up each engine is tried, and
those that come near the fastest then take turns with climseg. PyTorch is tried in both of its memory layouts. The
network `imported` is an ONNX file, which climseg and ONNX Runtime both read.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable

from measure import TREE, Timing, parser_with_common_options, peak_gflops, print_header, print_row, time_climseg

# It spares PyTorch the page faults, which can double its time, but it takes more memory.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "68719476736"}
NAMES = {"nchw": "PyTorch", "nhwc": "PyTorch", "onnxruntime": "ONNX Runtime", "openvino": "OpenVINO"}
NEAR = 1.25
THREADS = len(os.sched_getaffinity(0))


class Peer:
    """An engine in a process of its own, which sleeps between its steps."""

    def __init__(self, engine: str, words: list[str], environment: dict[str, str]) -> None:
        self.engine, self.peak_mib = engine, 0.0
        self.process = subprocess.Popen(
            [sys.executable, "-B", "-Wignore", str(TREE / "tests" / "peer" / "engine.py"), engine, *words],
            env={**os.environ, **environment, "OMP_NUM_THREADS": str(THREADS)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def step(self) -> float:
        assert self.process.stdin and self.process.stdout
        print(file=self.process.stdin, flush=True)
        figures = json.loads(self.process.stdout.readline())
        self.peak_mib = figures["peak_mib"]
        return float(figures["seconds"])

    def time(self) -> float:
        """Short steps are repeated, so that the caches are as warm as climseg's."""
        times = [self.step()]
        while sum(times) < 1:
            times.append(self.step())
        return statistics.median(times)

    def close(self) -> None:
        self.process.communicate()


def contenders(engines: list[str], words: list[str], keeps_all: bool) -> list[Peer]:
    """Only one peer that trains fits in memory at a time."""
    tried = {}
    for engine in engines:
        peer = Peer(engine, words, KEEP_FREED_MEMORY)
        peer.step()
        tried[peer] = peer.time()
        print(f"{words[0]}: {engine} takes {tried[peer]:.3f} s", file=sys.stderr)
        for other, seconds in tried.items():
            if other.process.returncode is None and seconds > (NEAR if keeps_all else 1) * min(tried.values()):
                other.close()
    return [peer for peer in tried if peer.process.returncode is None]


def pytorch_mib(words: list[str], layout: str) -> float:
    """With its own allocator."""
    peer = Peer(layout, words, {})
    peer.step()
    peer.close()
    return peer.peak_mib


def ratio(theirs: list[float], ours: list[float]) -> str:
    ratios = [a / b for a, b in zip(theirs, ours)]
    return f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"


def compare(args: argparse.Namespace, network: str, folder: str) -> None:
    words = [network, *map(str, args.grid), f"{folder}/{network}.onnx"]
    Peer("export", words, {}).close()
    works: dict[str, tuple[list[str], Callable[[Timing], float]]] = {
        "prediction": (words, lambda timing: timing.predict_s),
        "training": ([*words, "--train"], lambda timing: timing.train_s),
    }
    peers = {"prediction": contenders(["onnxruntime"] if network == "imported" else list(NAMES), words, True)}
    if network == "imported":  # its file has batch normalisation folded in, which would make training too easy
        del works["training"]
    else:
        peers["training"] = contenders(["nhwc", "nchw"], works["training"][0], False)
    older = argparse.Namespace(climseg=args.release, steps=args.steps)
    model = words[-1] if network == "imported" else network
    ours, released, peak = [], [], 0.0
    theirs: dict[Peer, list[float]] = {peer: [] for group in peers.values() for peer in group}
    for _ in range(args.rounds):
        peak = max(peak, peak_gflops(THREADS))
        ours.append(time_climseg(args, model, args.grid, THREADS))
        released += [time_climseg(older, model, args.grid, THREADS)] if args.release else []
        for peer, times in theirs.items():
            times.append(peer.time())
    for peer in theirs:
        peer.close()
    layout = peers["training"][0].engine if "training" in peers else "nhwc"
    for work, (work_words, seconds_of) in works.items():
        best, own = min(peers[work], key=lambda peer: statistics.median(theirs[peer])), list(map(seconds_of, ours))
        mib = ours[-1].train_mib if work == "training" else ours[-1].predict_mib
        gflop = ours[-1].train_gflop if work == "training" else ours[-1].predict_gflop
        print_row(
            f"`{network}`",
            work,
            f"{statistics.median(own):.3f} s",
            f"{gflop / statistics.median(own) / peak:.0%} of {peak:.0f} GFLOP/s",
            f"{NAMES[best.engine]}, {statistics.median(theirs[best]):.3f} s",
            ratio(theirs[best], own),
            ratio(list(map(seconds_of, released)), own) if released else "",
            f"{mib:.0f} / {pytorch_mib(work_words, layout):.0f}",
        )


def main() -> None:
    parser = parser_with_common_options(__doc__)
    networks = ["deep", "wide", "small", "cgnet", "deeplab", "unet", "unet3d", "imported"]
    parser.add_argument("--networks", nargs="+", choices=networks, default=["deep", "cgnet"])
    parser.add_argument("--grid", type=int, nargs=2, default=(768, 1152))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--release", help="the climseg-train of another build, to time as well")
    args = parser.parse_args()
    print_header("network", "work", "climseg", "share of the peak", "fastest peer", "ratio", "against the release", "MiB, climseg / PyTorch")
    with tempfile.TemporaryDirectory() as folder:
        for network in args.networks:
            compare(args, network, folder)


if __name__ == "__main__":
    main()
