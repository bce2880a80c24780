#!/bin/bash
# climseg-events finds the events that SciPy's labelling in space and time finds, and measures them as NumPy does.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4

# The series passes 30 February and has one gap. Its files have origins of their own, and names out of order.
"$PYTHON" - <<'END'
import netCDF4
import numpy as np
from scenes import blobs, global_grid, noise, turned, write

lat, lon = global_grid(37, 60)
shape = (30, 37, 60)
labels = blobs(noise(5, shape, (1.2, 2, 2)) - 0.1)
fields = {name: mean + noise(seed, shape, 1) for seed, (name, mean) in enumerate((("PSL", 1e5), ("U850", 0), ("V850", 0)))}
fields["PRECT"] = 1e-8 * np.abs(noise(9, shape, 1))
hours = 6 * np.arange(30) + 6 * (np.arange(30) >= 20)
np.savez("truth", labels=labels, hours=hours, **{name: values.astype("f4") for name, values in fields.items()})
for folder, columns in (("global", slice(None)), ("regional", slice(0, 50))):
    part = labels[..., columns]
    write(f"{folder}/z.nc", lat, lon[columns], hours[:12], "hours since 2001-02-28", "360_day", LABELS=part[:12])
    write(f"{folder}/a.nc", lat, lon[columns], hours[12:] / 24 - 3, "days since 2001-03-01", "360_day", LABELS=part[12:])
write("fields.nc", times=hours, units="hours since 2001-02-28", calendar="360_day", **turned(lat, lon, **fields))
with netCDF4.Dataset("fields.nc", "a") as file:
    file["PRECT"].units, file["PSL"].units, file["U850"].units, file["V850"].units = "m/s", "Pa", "m/s", "m/s"
END

rule=(--min-pixels 6 --min-steps 3 --linking overlap)
named=(--fields fields.nc --minimum PSL --maximum U850:V850 --total PRECT)
ok climseg-events --datadir global --output global-out "${rule[@]}" "${named[@]}"
expect_stdout '^Gaps: 1$'
cp "$STDOUT" global-out/printed
ok climseg-events --datadir regional --output regional-out "${rule[@]}"
cp "$STDOUT" regional-out/printed
ok_ranks 4 climseg-events --datadir global --output four "${rule[@]}" "${named[@]}"
for name in events.csv tracks.csv tracks.geojson index.html; do
    cmp "global-out/$name" "four/$name"
done
expect_equal "$(find four -mindepth 1 | wc -l)" 7

"$PYTHON" - <<'END'
import json

import numpy as np
from numpy.testing import assert_allclose
from scenes import RADIUS_KM, cell_areas, direction, global_grid, patches, read, regions, rows

truth = dict(np.load("truth.npz"))
lat, lon = global_grid(37, 60)
area = cell_areas(lat, lon)
GAP = 20
LINKS = np.zeros((3, 3, 3))
LINKS[1] = LINKS[:, 1, 1] = 1


def expected_events(labels, c, wraps, printed):
    pieces = np.array([patches(step == c, wraps) for step in labels])
    sizes = [np.bincount(step.ravel()) for step in pieces]
    large = np.array([(size >= 6)[step] & (step > 0) for size, step in zip(sizes, pieces, strict=True)])
    ids = np.delete(regions(np.insert(large, GAP, False, axis=0), LINKS, wraps), GAP, axis=0)
    tracks = [ids == i for i in range(1, ids.max() + 1)]
    events = [track for track in tracks if track.any((1, 2)).sum() >= 3]
    sizes = np.concatenate([size[1:] for size in sizes])
    line = (
        f"{len(events)} events; --min-pixels 6 dropped {(sizes < 6).sum()} of {len(sizes)} patches; "
        f"--min-steps 3 dropped {len(tracks) - len(events)} of {len(tracks)} tracks"
    )
    assert line in printed and 0 < len(events) < len(tracks), (line, printed)
    return events, pieces


def check_event(inside, pieces, event, track, with_fields):
    steps = np.flatnonzero(inside.any((1, 2)))
    assert [int(row["step"]) for row in track] == list(steps) and int(event["steps"]) == len(steps)
    assert (event["start"], event["end"]) == (track[0]["time"], track[-1]["time"])
    weights = (inside[steps] * area[:, : inside.shape[2]])[..., None]
    centres = (weights * direction(lat[:, None], lon[: inside.shape[2]])).sum((1, 2))
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    column = lambda name: np.array([float(row[name]) for row in track])  # noqa: E731
    assert_allclose(direction(column("lat"), column("lon")), centres, atol=1e-6)
    assert_allclose(column("area_km2"), weights.sum((1, 2, 3)), rtol=1e-6)
    assert_allclose(column("length_km") * column("width_km"), column("area_km2"), rtol=1e-6)
    distance = 2 * RADIUS_KM * np.arcsin(np.linalg.norm(np.diff(centres, axis=0), axis=1) / 2).sum()
    hours = truth["hours"][steps[-1]] - truth["hours"][steps[0]]
    expected = {"distance_km": distance, "lifetime_h": hours, "speed_m_per_s": distance / hours / 3.6, "splits": 0, "merges": 0}
    for step in steps[:-1]:
        kept = inside[step] & inside[step + 1]
        links = set(zip(pieces[step][kept], pieces[step + 1][kept], strict=True))
        expected["splits"] += len(links) - len({before for before, _ in links})
        expected["merges"] += len(links) - len({after for _, after in links})
    if with_fields:
        expected["min_PSL_Pa"] = truth["PSL"][inside].min()
        expected["max_U850_V850_m_per_s"] = np.hypot(truth["U850"], truth["V850"])[inside].max()
        expected["total_PRECT_m3"] = (truth["PRECT"] * area * 1e6)[inside].sum() * 6 * 3600
        assert_allclose(column("min_PSL_Pa"), [truth["PSL"][step][inside[step]].min() for step in steps])
    assert_allclose([float(event[name]) for name in expected], list(expected.values()), rtol=1e-6, atol=1e-3)


for folder, wraps, labels in (("global-out", True, truth["labels"]), ("regional-out", False, truth["labels"][..., :50])):
    ids, events, tracks = read(f"{folder}/event_ids.nc", "event_id"), rows(f"{folder}/events.csv"), rows(f"{folder}/tracks.csv")
    matched = 0
    for c in (1, 2):
        expected, pieces = expected_events(labels, c, wraps, open(f"{folder}/printed").read())
        for inside in expected:
            number = ids[inside][0]
            assert np.array_equal(ids == number, inside)
            event = events[number - 1]
            assert (event["id"], event["class"]) == (str(number), str(c))
            check_event(inside, pieces, event, [row for row in tracks if row["id"] == event["id"]], wraps)
            matched += 1
    assert matched == len(events) == ids.max()
    assert any(event["splits"] != "0" for event in events) and any(event["merges"] != "0" for event in events)
    assert {row["time"] for row in tracks if row["step"] == "9"} == {"2001-02-30T06:00:00"}
    assert [event["start"] for event in events] == sorted(event["start"] for event in events)

features = json.load(open("global-out/tracks.geojson"))["features"]
assert [str(feature["id"]) for feature in features] == [event["id"] for event in rows("global-out/events.csv")]
lines = [np.array(line) for feature in features for line in feature["geometry"]["coordinates"]]
assert len(lines) > len(features), "no track crosses the antimeridian"
assert all(np.abs(line[:, 0]).max() <= 180 and np.abs(np.diff(line[:, 0])).max() <= 180 for line in lines)
first = rows("global-out/tracks.csv")[0]
assert_allclose(direction(*lines[0][0, ::-1]), direction(float(first["lat"]), float(first["lon"])), atol=1e-5)
END
