"""What the speed benchmarks share: one run of climseg-train --benchmark, and Markdown tables."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TREE = Path(__file__).resolve().parent.parent
Grid = tuple[int, int]
PRESETS = ("deep", "wide", "small")


@dataclass(frozen=True)
class Timing:
    """Median seconds a step, peak MiB of a rank, and a step's work if it were done by direct convolution."""

    train_s: float
    predict_s: float
    train_mib: float
    predict_mib: float
    train_gflop: float
    predict_gflop: float


def parser_with_common_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--climseg", default=str(TREE / "build" / "climseg-train"), help="the program to time")
    parser.add_argument("--steps", type=int, default=3, help="timed steps, after one of warm-up")
    return parser


def time_climseg(args: argparse.Namespace, network: str, grid: Grid, threads: int, parts: int = 1) -> Timing:
    choice = ["--preset" if network in PRESETS else "--network", network]
    if network.endswith(".onnx"):
        choice = ["--init-weights", network, "--channels", "TMQ", "U850", "V850", "PSL"]
    launcher = [os.environ.get("MPIEXEC", "mpiexec"), "-n", str(parts)] if parts > 1 else []
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        command = [*launcher, args.climseg, "--benchmark", "--backend", "cpu", *choice, "--grid", *map(str, grid)]
        command += ["--spatial-partitions", str(parts), "--warmup-steps", "1", "--steps", str(args.steps)]
        environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
        subprocess.run([*command, "--json", str(results)], env=environment, stdout=subprocess.DEVNULL, check=True)
        figures = json.loads(results.read_text())
    train, predict = figures["train"], figures["predict"]
    return Timing(
        train["latency_p50_s"],
        predict["latency_p50_s"],
        train["peak_memory_bytes"] / 2**20,
        predict["peak_memory_bytes"] / 2**20,
        1e3 * train["tflops"] / train["samples_per_s"],
        1e3 * predict["tflops"] / predict["samples_per_s"],
    )


def peak_gflops(threads: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/peak"
        flags = ["-O2", "-march=native", "-fopenmp"]
        subprocess.run(["cc", *flags, str(TREE / "bench" / "peak.c"), "-lm", "-o", program], check=True)
        return float(subprocess.check_output([program], env={**os.environ, "OMP_NUM_THREADS": str(threads)}))


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
