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

from measure import TREE, parser_with_common_options, peak_gflops, print_header, print_row, time_climseg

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


def warm_peer(engine: str, words: list[str]) -> Peer:
    peer = Peer(engine, words, KEEP_FREED_MEMORY)
    peer.step()
    return peer


def contenders(engines: list[str], words: list[str], near: float) -> list[Peer]:
    """They are tried one at a time, since all would not fit in memory."""
    tried = {}
    for engine in engines:
        peer = warm_peer(engine, words)
        tried[engine] = peer.time()
        peer.close()
        print(f"{words[0]}: {engine} takes {tried[engine]:.3f} s", file=sys.stderr)
    return [warm_peer(engine, words) for engine in engines if tried[engine] <= near * min(tried.values())]


def pytorch_mib(words: list[str], layout: str) -> float:
    """With its own allocator."""
    peer = Peer(layout, words, {})
    peer.step()
    peer.close()
    return peer.peak_mib


def ratio(theirs: list[float], ours: list[float]) -> str:
    ratios = [a / b for a, b in zip(theirs, ours)]
    return f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"


def compare(args: argparse.Namespace, network: str, file: str, trains: bool) -> None:
    words = [network, *map(str, args.grid), file, *(["--train"] if trains else [])]
    engines = ["nhwc", "nchw"] if trains else ["onnxruntime"] if network == "imported" else list(NAMES)
    theirs: dict[Peer, list[float]] = {peer: [] for peer in contenders(engines, words, 1 if trains else NEAR)}
    older = argparse.Namespace(climseg=args.release, steps=args.steps)
    model = file if network == "imported" else network
    ours, released, peak = [], [], 0.0
    for _ in range(args.rounds):
        peak = max(peak, peak_gflops(THREADS))
        ours.append(time_climseg(args, model, args.grid, THREADS))
        released += [time_climseg(older, model, args.grid, THREADS)] if args.release else []
        for peer, times in theirs.items():
            times.append(peer.time())
    for peer in theirs:
        peer.close()
    best = min(theirs, key=lambda peer: statistics.median(theirs[peer]))
    own, before = ([run.train_s if trains else run.predict_s for run in runs] for runs in (ours, released))
    last = ours[-1]
    mib, gflop = (last.train_mib, last.train_gflop) if trains else (last.predict_mib, last.predict_gflop)
    print_row(
        f"`{network}`",
        "training" if trains else "prediction",
        f"{statistics.median(own):.3f} s",
        f"{gflop / statistics.median(own) / peak:.0%} of {peak:.0f} GFLOP/s",
        f"{NAMES[best.engine]}, {statistics.median(theirs[best]):.3f} s",
        ratio(theirs[best], own),
        ratio(before, own) if before else "",
        f"{mib:.0f} / {pytorch_mib(words, best.engine if NAMES[best.engine] == 'PyTorch' else 'nhwc'):.0f}",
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
            file = f"{folder}/{network}.onnx"
            Peer("export", [network, *map(str, args.grid), file], {}).close()
            compare(args, network, file, trains=False)
            if network != "imported":  # its file has batch normalisation folded in, which would make training too easy
                compare(args, network, file, trains=True)


if __name__ == "__main__":
    main()
