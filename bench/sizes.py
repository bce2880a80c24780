#!/usr/bin/env python3
"""How time and memory of `deep` change with ten times the pixels, and with a sample split over two ranks."""

from __future__ import annotations

import os

from measure import Timing, parser_with_common_options, print_header, print_row, time_climseg


def print_timing(title: str, timing: Timing) -> None:
    seconds = (f"{value:.2f} s" for value in (timing.train_s, timing.predict_s))
    print_row(title, *seconds, f"{timing.train_mib:.0f} MiB", f"{timing.predict_mib:.0f} MiB")


def print_ratio(title: str, top: Timing, bottom: Timing, scale: float = 1) -> None:
    print_row(title, *(f"**{scale * a / b:.2f}**" for a, b in zip(vars(top).values(), vars(bottom).values())))


def main() -> None:
    args = parser_with_common_options(__doc__).parse_args()
    cores = len(os.sched_getaffinity(0))
    print_header("`deep`", "training step", "prediction", "memory to train", "to predict")

    small, large = (time_climseg(args, "deep", grid, cores) for grid in ((384, 576), (1216, 1824)))
    print_timing("384 x 576", small)
    print_timing("1216 x 1824", large)
    print_ratio("ratio for one pixel", large, small, 384 * 576 / (1216 * 1824))

    whole, split = (time_climseg(args, "deep", (768, 1152), 1, parts) for parts in (1, 2))
    print_timing("768 x 1152, one rank of one thread", whole)
    print_timing("split over two such ranks", split)
    print_ratio("ratio", split, whole)


if __name__ == "__main__":
    main()
