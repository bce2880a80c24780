"""Means and sums over intervals, and the labels of other detectors."""

import csv
import json

import numpy as np
from reading import close, data, expect_error, read, refused, run, run_tests, same
from weather import FIELD, LAT, LON, dataset, noise, save, times_of, weather

STEPS = 6


def blob(value=2):
    labels = np.zeros((STEPS, len(LAT), len(LON)), "i1")
    labels[:, 11:13, 10:16] = value
    return labels


def events(*arguments, status=0):
    result = run("climseg-events", *arguments, "--min-pixels", 1, "--output", "storms", status=status)
    if status:
        return result
    with open("storms/events.csv") as table:
        return list(csv.DictReader(table))


def means(hours, length, values, shift=0.5):
    hours = np.asarray(hours, "f8")
    rain = dataset(
        hours + shift * length,
        pr=(FIELD, values, {"units": "kg m-2 s-1", "cell_methods": "time: mean"}),
        time_bnds=(("time", "bnds"), np.c_[hours, hours + length]),
    )
    rain.time.attrs["bounds"] = "time_bnds"
    return rain


def test_a_mean_belongs_to_the_step_that_its_bounds_hold():
    rain = noise(0, 2, 1, 12) / 1e4
    save(weather(STEPS)[["prw"]], "in/prw.nc")
    save(means(3 * np.arange(12), 3, rain), "in/pr.nc")
    for channels, place in (("TMQ PRECT", 1), ("PRECT TMQ", 0)):
        got = read("in", channels=channels)
        same(got.times, times_of(6 * np.arange(STEPS)))
        close(np.array(got.fields)[:, place], rain[::2] / 1000)
    # A day's mean serves its four steps, and gives way to a shorter one.
    daily = noise(1, 2, 1, 2) / 1e4
    save(means([0, 24], 24, daily), "in/day.nc")
    save(means(3 * np.arange(4), 3, rain[:4]), "in/pr.nc")
    close(np.array(read("in", channels="TMQ PRECT").fields)[:, 1], np.r_[rain[[0, 2]], daily[[0, 0, 1, 1]]] / 1000)


def test_totals_of_rates_means_and_sums_agree():
    hours, rate = 3.0 * np.arange(STEPS), np.full((STEPS, len(LAT), len(LON)), 1e-7)
    save(dataset(hours, LABELS=(FIELD, blob())), "masks/storm.mask.nc")
    save(dataset(hours, PRECT=(FIELD, rate, {"units": "m/s"})), "cesm/h1.nc")
    save(means(hours, 3, 1000 * rate), "cmip/pr.nc")
    # ERA5 sums over the hour before, however far apart the steps of a download are.
    save(dataset(hours, tp=(FIELD, 3600 * rate, {"units": "m"})), "era5/tp.nc")
    sums = means(hours - 3, 3, 1000 * 10800 * rate, shift=1).rename(pr="tp")
    sums.tp.attrs = {"units": "kg m-2", "cell_methods": "time: sum"}
    save(sums, "bounded/tp.nc")

    def total(folder, name, column):
        (event,) = events("--datadir", "masks", "--fields", folder, "--total", name, "--maximum", name)
        return float(event[column]), event

    wanted, _ = total("cesm", "PRECT", "total_PRECT_m3")
    area = 6 * np.radians(10) * 6371e3**2 * (np.sin(np.radians(35)) - np.sin(np.radians(15)))
    close(wanted, 1e-7 * area * STEPS * 10800, 1e-5)
    for folder in ("cmip", "era5", "bounded"):
        close(total(folder, "PRECT", "total_PRECT_m3")[0], wanted, 1e-5)
    found, event = total("era5", "tp", "total_tp_m3")
    close(found, wanted, 1e-5)
    close(float(event["max_tp_m"]), 3.6e-4, 1e-5)
    close(total("bounded", "tp", "total_tp_kg")[0], 1000 * wanted, 1e-5)


def test_fields_of_events_in_separate_files_and_of_the_same_member():
    whole, hours = weather(STEPS), 6 * np.arange(STEPS)
    save(dataset(hours, LABELS=(FIELD, blob())), "masks/prw_6hr_M_historical_r1i1p1f1_gn.mask.nc")
    save(whole[["psl"]], "era5/single.nc")
    save(whole[["ua", "va"]], "era5/levels.nc")
    (event,) = events("--datadir", "masks", "--fields", "era5", "--minimum", "PSL", "--maximum", "U850:V850")
    close(float(event["min_PSL_Pa"]), whole.psl.values[blob() > 0].min(), 1e-5)
    close(float(event["max_U850_V850_m_per_s"]), np.hypot(whole.ua, whole.va).values[:, 0][blob() > 0].max(), 1e-5)
    (event,) = events("--datadir", "masks", "--start", "2001-01-01T06:00", "--fields", "era5", "--minimum", "PSL")
    assert event["steps"] == "5"
    save(whole[["psl"]], "other/psl_6hr_M_historical_r2i1p1f1_gn.nc")
    expect_error(events("--datadir", "masks", "--fields", "other", "--minimum", "PSL", status=1), "another member")


def labels_of(path, variable=None):
    return np.array(read(path, labels=True, **({"label-variable": variable} if variable else {})).labels)


def test_a_binary_tag_or_numbered_objects():
    hours = 6 * np.arange(STEPS)
    save(dataset(hours, ar_binary_tag=(FIELD, blob(1))), "artmip/x.ar_tag.nc4")
    refused("artmip", "--labels ar_binary_tag=AR", labels=True)
    refused("artmip", "no variable tag for --labels", labels=True, **{"label-variable": "tag=AR"})
    for text, value in [("=AR", 2), ("=ar", 2), ("=TC", 1), ("=2", 2), ("", 1)]:
        same(labels_of("artmip", "ar_binary_tag" + text), blob(value))
    (event,) = events("--datadir", "artmip", "--labels", "ar_binary_tag=AR")
    assert (event["class_name"], event["steps"]) == ("AR", "6"), event
    expect_error(events("--datadir", "artmip", "--labels", "ar_binary_tag=river9", status=2), "--labels")

    numbered = blob(1).astype("i4") * np.array([1, 2, 255, 256, 70000, 3])[:, None, None]
    numbered[:, 0, 0] = -99
    save(dataset(hours, object_id=(FIELD, numbered)), "tempest.nc", encoding={"object_id": {"_FillValue": -99}})
    same(labels_of("tempest.nc", "object_id=AR"), np.where(numbered < 0, 255, blob(2).astype(int)))

    # Either side of an evaluation may be the other detector's.
    save(dataset(hours, LABELS=(FIELD, blob(2))), "experts/x.nc")
    for sides in (["artmip", "--datadir", "experts"], ["experts", "--datadir", "artmip"]):
        run("climseg-eval", "--predictions", *sides, "--labels", "ar_binary_tag=AR", "--json", "scores.json")
        with open("scores.json") as scores:
            assert json.load(scores)["iou"] == [1, None, 1]
    result = run("climseg-eval", "--predictions", "experts", "--datadir", "experts", "--labels", "tag=AR", status=1)
    expect_error(result, "no variable tag")

    # Class counts that were taken under one meaning are not used under another.
    save(weather(STEPS)[["prw"]].assign(tag=(FIELD, blob(1)), LABELS=(FIELD, blob(1))), "both/x.nc")
    data("stats", "both", "--labels", "tag=AR")
    assert read("both", labels=True, count=True).pixels[1:] == [72, 0]
    assert read("both", labels=True, count=True, **{"label-variable": "tag=AR"}).pixels[1:] == [0, 72]


def test_flag_meanings_decide():
    stored = np.random.RandomState(0).randint(0, 3, (STEPS, len(LAT), len(LON))).astype("i1")

    def flagged(values, meanings, name="LABELS", labels=stored):
        flags = {"flag_values": np.array(values, "i1"), "flag_meanings": meanings}
        return save(dataset(6 * np.arange(STEPS), **{name: (FIELD, labels, flags)}), "flagged.nc")

    same(labels_of(flagged([0, 1, 2], "background atmospheric_river tropical_cyclone")), np.array([0, 2, 1])[stored])
    same(labels_of(flagged([2, 1, 0], "no_AR AR missing")), np.array([255, 2, 0])[stored])
    same(labels_of(flagged([0, 1, 2], "background front extratropical_cyclone")), stored)
    same(labels_of(flagged([0, 1], "not_atmospheric_river atmospheric_river", "tag", blob(1)), "tag"), blob(2))
    same(labels_of(flagged([0, 1, 2], "none TC AR", "tag"), "tag=AR"), stored)
    same(labels_of(flagged([0, 1, 2], "false true certain", "tag"), "tag=AR"), 2 * (stored > 0))
    refused(flagged([0, 1, 2], "none AR blocking"), "flagged.nc: the flag_meanings of LABELS .* blocking", labels=True)
    refused(flagged([0, 1, 2], "none AR"), "do not match", labels=True)


run_tests(globals())
