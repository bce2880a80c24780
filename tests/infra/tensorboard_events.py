"""Loads a run's event files with TensorBoard's own reader, and compares them with its other outputs."""

import csv
import math
import struct
import sys
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

output, epochs = Path(sys.argv[1]), int(sys.argv[2])
with (output / "metrics.csv").open(newline="") as file:
    rows = list(csv.DictReader(file))
assert [int(row["epoch"]) for row in rows] == list(range(1, epochs + 1))

# Without purging, the files themselves must be free of doubles; with it, nothing may be lost.
for purge in (False, True):
    events = EventAccumulator(
        str(output / "tensorboard"), size_guidance={"scalars": 0, "images": 0}, purge_orphaned_data=purge
    ).Reload()
    for column in ("train_loss", "train_iou", "validation_loss", "validation_iou"):
        scalars = events.Scalars(column.replace("_", "/"))
        assert [scalar.step for scalar in scalars] == [int(row["step"]) for row in rows], (column, scalars)
        for scalar, row in zip(scalars, rows, strict=True):
            assert math.isclose(scalar.value, float(row[column]), rel_tol=1e-6), (column, scalar, row)

    pictures = {path.read_bytes() for path in output.glob("*.png")}
    assert events.Tags()["images"]
    for tag in events.Tags()["images"]:
        images = events.Images(tag)
        assert [image.step for image in images] == [int(row["step"]) for row in rows], tag
        for image in images:
            assert image.encoded_image_string in pictures
            assert (image.width, image.height) == struct.unpack(">II", image.encoded_image_string[16:24])
