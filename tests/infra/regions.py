"""Checks the regions of a run, as one of its outputs has them.

usage: regions.py files OUTPUT RANKS STEPS FIRST LAST     the timing logs, and a trace of steps FIRST to LAST
       regions.py nsys REPORT.sqlite RANK STEPS           a whole run, as Nsight Systems exported it
       regions.py capture REPORT.sqlite RANK FIRST LAST   a capture of steps FIRST to LAST
"""

import csv
import json
import sqlite3
import sys
from collections import namedtuple
from contextlib import closing
from pathlib import Path

Span = namedtuple("Span", "name start end thread number")

PHASES = ["Wait for Data", "Forward", "Backward", "Allreduce", "Optimizer"]
COLOUR_IDS = {"Init MPI": 1, "Read Data": 2, "Init Model": 3, "Training Loop": 4, "IOU": 6, "Eval Loop": 7}
PALETTE = [0x00FF00, 0x0000FF, 0xFFFF00, 0xFF00FF, 0x00FFFF, 0xFF0000, 0xFFFFFF, 0xFF8000]
COLUMNS = ["Epoch", "Rank", "Action Name", "Action Description", "Start", "End", "Time Taken", "PID", "Thread"]
RANGE_EVENT, THREAD_NAME_EVENT = 59, 39


def named(spans, name):
    return sorted((span for span in spans if span.name == name), key=lambda span: span.start)


def holds(outer, inner):
    return outer.thread == inner.thread and outer.start <= inner.start and inner.end <= outer.end + 1e-8


def check_steps(spans, first, last):
    steps = named(spans, "Step")
    assert [step.number for step in steps] == list(range(first, last + 1)), steps
    for step in steps:
        inside = sorted((span for span in spans if span.name in PHASES and holds(step, span)), key=lambda s: s.start)
        assert [span.name for span in inside] == PHASES, (step, inside)


def check_whole_run(spans, first, last):
    check_steps(spans, first, last)
    assert {span.name for span in spans} >= {*COLOUR_IDS, "Epoch", "Checkpoint", "Read Sample"}
    for inner, outer in [("Step", "Epoch"), ("Epoch", "Training Loop"), ("Eval Loop", "Training Loop")]:
        for span in named(spans, inner):
            assert any(holds(parent, span) for parent in named(spans, outer)), (span, outer)


def read_log(path, rank):
    with path.open(newline="") as file:
        reader = csv.DictReader(file)
        assert reader.fieldnames == COLUMNS
        for row in reader:
            start, end = float(row["Start"]), float(row["End"])
            assert int(row["Rank"]) == rank
            assert abs(end - start - float(row["Time Taken"])) < 3e-6
            number = int(row["Action Description"].split()[1]) if row["Action Name"] == "Step" else None
            yield Span(row["Action Name"], start, end, row["Thread"], number)


def check_files(output, ranks, steps, first, last):
    events = json.loads((output / "Timeliner_output.json").read_text())["traceEvents"]
    offsets, allreduces = [], []
    for rank in range(ranks):
        logged = list(read_log(output / "time_logger_output" / str(rank), rank))
        check_whole_run(logged, 1, steps)
        own = [event for event in events if event["pid"] == rank]
        traced = [
            Span(e["name"], e["ts"] / 1e6, (e["ts"] + e["dur"]) / 1e6, e["tid"], e["args"].get("step"))
            for e in own
            if e["ph"] == "X"
        ]
        check_whole_run(traced, first, last)
        names = [event["args"]["name"] for event in own if event["ph"] == "M"]
        assert any(name.startswith(f"rank {rank} on ") for name in names), names
        assert any(name.startswith("reader") for name in names), names
        offsets += [named(logged, "Step")[step.number - 1].start - step.start for step in named(traced, "Step")]
        allreduces.append(named(traced, "Allreduce"))
    assert max(offsets) - min(offsets) < 1e-5, "the log and the trace are not on one clock"
    for same_step in zip(*allreduces, strict=True):
        assert max(span.start for span in same_step) <= min(span.end for span in same_step), "ranks' clocks differ"


def read_report(path, rank):
    with closing(sqlite3.connect(path)) as report:
        query = "SELECT text, start, end, globalTid, int64Value, color FROM NVTX_EVENTS WHERE eventType = ?"
        rows = report.execute(query, [RANGE_EVENT]).fetchall()
        threads = {row[3]: row[0] for row in report.execute(query, [THREAD_NAME_EVENT])}
    spans = []
    for name, start, end, thread, number, colour in rows:
        colour_id = number if name in ("Epoch", "Step") else COLOUR_IDS.get(name)
        assert colour_id is None or colour & 0xFFFFFF == PALETTE[colour_id % len(PALETTE)], (name, colour)
        spans.append(Span(name, start, end, threads.get(thread), number))
    assert {span.thread for span in named(spans, "Step")} == {f"rank {rank}"}
    return spans


def main(mode, path, *numbers):
    numbers = [int(number) for number in numbers]
    if mode == "files":
        check_files(Path(path), *numbers)
        return
    spans = read_report(path, numbers[0])
    if mode == "capture":
        check_steps(spans, *numbers[1:])
        assert not named(spans, "Init Model")
    else:
        check_whole_run(spans, 1, numbers[1])
        assert [epoch.number for epoch in named(spans, "Epoch")] == [1, 2]
        assert any(span.thread.startswith("reader") for span in named(spans, "Read Sample"))


if __name__ == "__main__":
    main(*sys.argv[1:])
