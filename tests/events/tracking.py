from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from reading import data, expect_error, run, run_tests
from scenes import global_grid, read, rows, write
from storms import LAT, LON, column, discs, events, lows, write_cyclones
from track_scores import whole


def test_crowded_crossing_and_seam_crossing_storms():
    scenes = "--crowded --samples 400 --grid 181 360 --layout netcdf --steps-per-file 100 --tracks truth.csv"
    data("synth", "scenes", *scenes.split())
    for fields in ([], ["--fields", "scenes"]):
        events("--min-duration", 0, "--min-area", 1e5, "--no-id-mask", *fields, source="scenes")
        found, true, listed = whole("truth.csv", "out/tracks.csv")
        print(found, true, listed)
        assert true > 250 and found >= 0.98 * true and listed <= 1.02 * true
    assert any(
        abs(float(row["start_lon"]) - float(row["end_lon"])) > 300
        for row in rows("out/events.csv")
        if row["class"] == "1"
    )


def test_any_number_of_ranks_gives_the_same_files():
    data(
        "synth",
        "scenes",
        *["--crowded", "--samples", "41", "--grid", "91", "180", "--layout", "netcdf", "--steps-per-file", "9", "--start", "2000-02-27"],
    )
    for ranks in (1, 3):
        events("--fields", "scenes", "--min-wind", 24, source="scenes", output=f"{ranks}", ranks=ranks)
    for name in "events.csv", "tracks.csv", "summary.csv", "tracks.geojson", "index.html":
        assert Path("1", name).read_text() == Path("3", name).read_text()
    for name, variable in (
        ("event_ids.nc", "event_id"),
        ("climatology.nc", "frequency"),
        ("climatology.nc", "rain_share"),
    ):
        assert np.array_equal(read(f"1/{name}", variable), read(f"3/{name}", variable), equal_nan=True)


def test_one_answer_at_any_resolution_and_time_step():
    for height, hours in (91, 6), (91, 1), (361, 3):
        lat, lon = global_grid(height, 2 * height - 2)
        labels = [
            discs([(15, 350 + time / 4)] * (6 <= time <= 42) + [(-20, 100)] * (12 <= time <= 18), 4.1, lat, lon)
            | discs([(20, 200)], 1.5, lat, lon)
            for time in range(0, 49, hours)
        ]
        write("in.nc", lat, lon, np.arange(0, 49, hours), LABELS=np.array(labels))
        (storm,) = events()
        assert (storm["lifetime_h"], storm["cut_at_start"], storm["cut_at_end"], storm["cut_by_edge"]) == (
            "36",
            "0",
            "0",
            "0",
        )
        assert len(events("--min-duration", "6h")) == 2 and len(events("--min-steps", 1, "--min-pixels", 1)) == 3


def test_a_snapshot_or_a_short_series_lists_its_storms():
    for steps in 1, 2:
        write_cyclones([[(15, 140), (-15, 60)]] * steps)
        assert [(row["basin"], row["cut_at_start"], row["cut_at_end"]) for row in events()] == [
            ("SI", "1", "1"),
            ("WNP", "1", "1"),
        ]


def test_two_that_touch_stay_two():
    steps = [[(20, 130 + 2 * step), (14, 162 - 2 * step)] for step in range(17)]
    write_cyclones(steps, PSL=np.array([lows(places) for places in steps]))
    assert len(events("--linking", "overlap")) == 1
    for fields, tolerance in ([], 0.6), (["--fields", "in.nc"], 1e-6):
        assert [(row["splits"], row["merges"]) for row in events(*fields)] == [("0", "0")] * 2
        tracks = rows("out/tracks.csv")
        places = np.transpose([column(tracks, "lat"), column(tracks, "lon")]).reshape(2, 17, 2)
        assert_allclose(places, np.array(steps).swapaxes(0, 1)[::-1], atol=tolerance)
        assert np.array_equal(read("out/event_ids.nc", "event_id") > 0, read("in.nc", "LABELS") > 0)


def test_a_storm_that_dies_in_another_leaves_it_whole():
    write_cyclones([[(20, 130 + step)] + [(20, 160 - 2 * step)] * (step < 10) for step in range(20)])
    assert sorted(column(events(), "steps"))[1] == 20 and len(events()) == 2
    assert np.array_equal(read("out/event_ids.nc", "event_id") > 0, read("in.nc", "LABELS") > 0)


def test_a_missed_step_is_bridged_but_two_are_not():
    write_cyclones([[(0, 354 + 2 * step)] * (step != 3) for step in range(7)])
    (storm,) = events()
    missed = rows("out/tracks.csv")[3]
    assert storm["steps"] == "7" and missed["pixels"] == "0" and abs((float(missed["lon"]) + 1) % 360 - 1) < 1e-3
    assert_allclose(float(storm["mean_area_km2"]), float(storm["max_area_km2"]))
    write_cyclones([[(0, 354 + 2 * step)] * (step not in (3, 4)) for step in range(8)])
    assert column(events(), "steps") == [3, 3]


def test_the_greatest_speed():
    write_cyclones([[(0, 100 + 6 * step)] for step in range(5)], radius=2.9)  # 31 m/s, and no overlap
    assert column(events(), "steps") == [5] and not events("--max-speed", 5) and not events("--linking", "overlap")


def test_edges_and_gaps_cut_storms_short():
    lat, lon = LAT[50:70], LON[60:90]
    labels = np.array([discs([(20, 122), (24, 140), (24, 160)], 4.1, lat, lon)] * 6).astype(int)
    labels[:, :, 23] = 255
    write("in.nc", lat, lon, [0, 6, 12, 48, 54, 60], LABELS=labels)
    assert [row["cut_at_start"] + row["cut_at_end"] + row["cut_by_edge"] for row in events()] == [
        "111",
        "110",
        "111",
    ] * 2
    frequency = read("out/climatology.nc", "frequency")[0, 4]
    assert np.isnan(frequency[:, 23]).all() and np.isnan(frequency).sum() == len(lat) and np.nanmax(frequency) == 1


def test_random_masks_keep_every_pixel_and_give_a_cyclone_one_patch_a_step():
    for seed in range(4):
        random = np.random.default_rng(seed)
        labels = np.array([discs(random.uniform((-90, 0), (90, 40), (14, 2)), random.uniform(3, 9)) for _ in range(12)])
        write("in.nc", LAT, LON, 6 * np.arange(12), LABELS=labels, PSL=1e5 + 300 * random.normal(size=labels.shape))
        found = events("--min-pixels", 1, "--min-steps", 1, *["--fields", "in.nc"] * (seed % 2))
        ids, tracks = read("out/event_ids.nc", "event_id"), rows("out/tracks.csv")
        assert np.array_equal(ids > 0, labels) and sum(column(found, "steps")) == len(tracks)
        assert all(
            (ids[int(row["step"])] == int(row["id"])).sum() == int(row["pixels"]) and int(row["patches"]) <= 1
            for row in tracks
        )


def test_refusals():
    write_cyclones([[(15, 140)]], TMQ=np.ones((1, 91, 180)))
    base = ["climseg-events", "--datadir", "in.nc", "--output", "out"]
    expect_error(run(*base, "--fields", "in.nc", status=1, ranks=2), "in.nc has no sea-level pressure")
    expect_error(run(*base, "--min-wind", 17, status=1), "--min-wind")
    expect_error(run(*base, "--compare", "absent", status=1, ranks=2), "absent/climatology.nc")
    expect_error(run(*base, "--linking", "overlap", "--max-genesis-latitude", 30, status=2), "--linking")


run_tests(globals())
