import numpy as np
from plain_rivers import neighbours, rivers
from reading import data, expect_error, run_tests
from scenes import global_grid, noise, read, write

LAT, LON = global_grid(121, 250)


def label(transport, lat=LAT, lon=LON):
    write("in/a.nc", lat, lon, [0], IVT=transport[None])
    assert "TMQ alone" not in data("label", "in", "--output", "out").stderr
    return read("out/a.mask.nc", "LABELS")[0]


def test_random_fields_give_numpys_rivers():
    for seed in range(4):
        transport = np.float32(400 + 250 * noise(seed, (121, 250), 3))
        expected = rivers(transport, LAT, LON, list(neighbours(LAT, LON)))
        assert 0.02 < expected.mean() < 0.3 and ((label(transport) == 2) != expected).sum() <= 2


def test_a_ridge_is_found_beside_holes_and_edges_and_a_plateau_is_not():
    transport = 300 + 700.0 * np.outer(np.abs(LAT - 45) < 2, (LON > 150) & (LON < 200))
    ridge = transport > 300
    transport[np.abs(LAT - 55) < 2] = np.nan
    assert np.array_equal(label(transport), np.where(np.isnan(transport), -1, 2 * ridge))
    part = np.s_[85:95], np.s_[100:130]
    assert np.array_equal(label(transport[part], LAT[part[0]], LON[part[1]]), 2 * ridge[part])


def test_the_rule_for_water_vapour_warns_and_two_rules_are_refused():
    write("in/a.nc", LAT, LON, [0], TMQ=np.ones((1, 121, 250)))
    assert "climseg-model fetch" in data("label", "in", "--output", "out").stderr
    expect_error(
        data("label", "in", "--output", "out", "--ivt-threshold", 300, "--ivt-area", 1, status=2),
        "--ivt-threshold",
        "--ivt-area",
    )


run_tests(globals())
