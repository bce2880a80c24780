import json
from pathlib import Path

import netCDF4
import numpy as np
from numpy.testing import assert_allclose
from reading import expect_error, run, run_tests
from scenes import global_grid, read, rows, turned, write
from storms import column, discs, events

LAT, LON = global_grid(19, 36)


def write_years(path, counts, days=None, turn=False):
    """Days of 360, with so many cyclones in each August at 20 N 140 E, and a river in every January."""
    labels = np.zeros((360 * len(counts), len(LAT), len(LON)), int)
    for year, count in enumerate(counts):
        labels[360 * year + 210 + 3 * np.arange(count)] = discs([(20, 140)], 11, LAT, LON)
        labels[360 * year : 360 * year + 30] = 2 * discs([(-40, 200)], 11, LAT, LON)
    labels = labels[:days]
    rain = np.float32(1e-8 * np.random.default_rng(0).uniform(size=labels.shape))
    variables = (
        turned(LAT, LON, LABELS=labels, PRECT=rain)
        if turn
        else {"lat": LAT, "lon": LON, "LABELS": labels, "PRECT": rain}
    )
    write(path, times=np.arange(len(labels)), units="days since 1990-01-01", calendar="360_day", **variables)
    return labels, rain


def test_climatology_and_summary():
    labels, rain = write_years("in.nc", [2, 0, 5], days=900)
    events("--fields", "in.nc")
    season = (np.arange(900) // 30 + 1) % 12 // 3
    with netCDF4.Dataset("out/climatology.nc") as file:
        assert file["frequency"].dimensions == ("class", "season", "lat", "lon") and file.input_calendar == "360_day"
        for index, steps in enumerate([season == s for s in range(4)] + [season >= 0]):
            for kind in 1, 2:
                inside = labels[steps] == kind
                assert_allclose(file["frequency"][kind - 1, index], inside.mean(0), rtol=1e-6)
                assert_allclose(
                    file["rain_share"][kind - 1, index], (rain[steps] * inside).sum(0) / rain[steps].sum(0), atol=1e-5
                )
        assert file["genesis_count"][:].sum((2, 3)).tolist() == [[0, 0, 2, 0, 2], [3, 0, 0, 0, 3]]
        bands = 2 * np.pi * 6371**2 / 72 / 1e6 * np.diff(np.sin(np.radians(np.arange(-90, 91, 5))))
        assert_allclose((file["genesis_density"][0, 4] * bands[:, None]).sum(), 2 / 2.5, rtol=1e-5)
    summary = rows("out/summary.csv")
    assert len(summary) == 2 * 7 * 3 and sum(column(summary, "count")) == 5
    pacific = [row for row in summary if (row["class"], row["basin"]) == ("1", "WNP")]
    assert_allclose(
        [column(pacific, name) for name in ("year", "count", "storm_days", "year_coverage")],
        [[1990, 1991, 1992], [2, 0, 0], [2, 0, 0], [1, 1, 0.5]],
    )
    page = Path("out/index.html").read_text()
    assert page.count("class='season'") == 8 and page.count("Annual cycle") == 2 and "1 of them incomplete" in page


def test_comparing_two_runs():
    past, future = [2, 4, 3, 3, 5, 1], [6, 8, 7, 9, 5, 9]
    before, _ = write_years("past.nc", past, turn=True)
    now, _ = write_years("future.nc", future, days=5 * 360 + 100)
    events(source="past.nc", output="<past>")
    result = run("climseg-events", "--datadir", "future.nc", "--output", "out", "--compare", "<past>", ranks=2)
    assert "Change in TC events a year: +4.00" in result.stdout and "0 of <past>, and 1 of this run" in result.stderr
    assert "<past>" not in Path("out/index.html").read_text()
    table = {(row["class"], row["basin"]): row for row in rows("out/comparison.csv")}
    random = np.random.default_rng(0)
    draws = random.choice(future[:5], (10**5, 5)).mean(1) - random.choice(past, (10**5, 6)).mean(1)
    for basin in "WNP", "all":
        figures = [
            float(table["1", basin][name])
            for name in ("years_compared", "years", "change", "change_low", "change_high")
        ]
        assert_allclose(figures, [6, 5, 4, *np.percentile(draws, [2.5, 97.5])], atol=0.15)
    assert [table["2", "all"][name] for name in ("change", "change_low", "change_high")] == ["0"] * 3
    assert_allclose(
        read("out/climatology.nc", "frequency_change")[0, 4], (now == 1).mean(0) - (before == 1).mean(0), atol=1e-7
    )
    events(source="future.nc")
    assert not Path("out/comparison.csv").exists()
    Path("<past>/climatology.nc").write_bytes(Path("<past>/climatology.nc").read_bytes()[:9000])
    expect_error(
        run("climseg-events", "--datadir", "future.nc", "--output", "out", "--compare", "<past>", status=1),
        "<past>/climatology.nc",
    )


def test_a_climatology_of_version_1_can_be_compared():
    write_years("in.nc", [3, 3])
    events("--compare", Path(__file__).parent / "format1")
    row = next(row for row in rows("out/comparison.csv") if row["basin"] == "all")
    assert (row["count_per_year_compared"], row["change"]) == ("2.5", "0.5")
    assert_allclose(read("out/climatology.nc", "frequency_change")[0, 4].max(), 1 / 720, rtol=1e-5)


def test_comparing_models_pairs_the_dates():
    random = np.random.default_rng(0)
    labels = random.integers(0, 3, (30, len(LAT), len(LON)))
    wrong = random.uniform(size=labels.shape) / random.uniform(0.1, 0.9, (30, 1, 1))
    masks = {"a": np.where(wrong < 1, 0, labels), "b,c": np.where(wrong < 0.95, 0, labels)}
    for name, values in {"truth": labels, **masks}.items():
        write(f"{name}/x.nc", LAT, LON, 24 * np.arange(30), LABELS=values)
    options = ["--compare", "--datadir", "truth", "--json", "t.json", "--csv", "t.csv", "--report", "page", "--predictions"]
    run("climseg-eval", *options, *masks, ranks=2)
    first, second = (model["AR"] for model in json.loads(Path("t.json").read_text())["models"])
    dates = random.integers(0, 30, (20000, 30))
    draws = [(mask == 2).sum((1, 2))[dates].sum(1) / (labels == 2).sum((1, 2))[dates].sum(1) for mask in masks.values()]
    assert_allclose(
        [second["difference_low"], second["difference_high"]],
        np.percentile(draws[1] - draws[0], [2.5, 97.5]),
        atol=1e-3,
    )
    assert second["difference_low"] > 0 and second["iou_low"] < first["iou_high"] and first["difference_high"] == 0
    assert_allclose(second["iou"], (masks["b,c"] == 2).sum() / (labels == 2).sum())
    assert rows("t.csv")[-1]["source"] == "b,c" and f"{second['iou']:.4f}" in Path("page/index.html").read_text()
    expect_error(run("climseg-eval", *options, "a", status=2), "at least two")


run_tests(globals())
