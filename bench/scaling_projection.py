#!/usr/bin/env python3
"""A projection, not a measurement: weak-scaling efficiency from one rank's step time and the gradient's size.

A bucket of b bytes takes 2 (P - 1) / P x b / bandwidth + 2 log2(P) x latency on P ranks. Buckets leave one at a
time, as the gradient is completed evenly over the last part of the backward pass. A step ends with the last
bucket, and the slowest of P ranks is late by jitter x sqrt(2 ln P) steps.
"""

import argparse
import json
import math
from pathlib import Path

# As in core/net/exchange.c, in bytes: counted from the end of the pass, buckets grow fourfold up to a limit.
LAST_BUCKET, LARGE_BUCKET = 4 << 13, 4 << 20


def buckets(gradient_bytes: int) -> list[int]:
    """Their sizes, in the order in which they leave."""
    sizes: list[int] = []
    while sum(sizes) < gradient_bytes:
        sizes.append(min(LAST_BUCKET * 4 ** len(sizes), LARGE_BUCKET, gradient_bytes - sum(sizes)))
    return sizes[::-1]


def step_seconds(ranks: int, gradient_bytes: int, given: argparse.Namespace) -> float:
    overlap = given.overlap * given.step
    finished_bytes, link_free = 0, 0.0
    for size in buckets(gradient_bytes):
        finished_bytes += size
        start = max(link_free, overlap * finished_bytes / gradient_bytes)
        link_free = start + 2 * (ranks - 1) / ranks * size / given.bandwidth + 2 * math.log2(ranks) * given.latency
    return given.step * (1 + given.jitter * math.sqrt(2 * math.log(ranks))) + link_free - overlap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("result", type=Path, help="from climseg-train --benchmark --json on one rank")
    parser.add_argument("--step", type=float, help="seconds, in place of the measured ones")
    parser.add_argument("--bandwidth", type=float, default=12.5e9, help="bytes/s a rank, each way (%(default)g)")
    parser.add_argument("--latency", type=float, default=10e-6, help="seconds a hop (%(default)g)")
    parser.add_argument("--jitter", type=float, default=0.02, help="a step's relative deviation (%(default)g)")
    parser.add_argument("--overlap", type=float, default=0.15, help="that last part's share of a step (%(default)g)")
    given = parser.parse_args()
    result = json.loads(given.result.read_text())
    source = "assumed" if given.step else f"measured on {result['backend']}"
    given.step = given.step or result["train"]["latency_mean_s"]
    gradient_bytes = 4 * result["parameters"]

    print(f"Projection for a step of {given.step:.4g} s ({source}) and a gradient of {gradient_bytes / 1e6:.1f} MB,")
    print(f"assuming {given.bandwidth / 1e9:g} GB/s, {given.latency * 1e6:g} us a hop and {given.jitter:.0%} jitter")
    print(f"{'ranks':>6} {'step (s)':>10} {'efficiency':>11}")
    for ranks in (1, 2, 4, 16, 64, 256, 1024, 4096):
        seconds = step_seconds(ranks, gradient_bytes, given)
        print(f"{ranks:6} {seconds:10.4g} {given.step / seconds:11.1%}")


if __name__ == "__main__":
    main()
