"""Variables in separate files and folders are joined by time, and runs are never mixed."""

import glob
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import xarray as xr
from reading import DUMP, close, data, expect_error, read, refused, run, run_tests, same
from weather import (
    CHANNELS,
    FIELD,
    LAT,
    LON,
    cdo,
    channels_of,
    dataset,
    noise,
    save,
    save_cmip,
    times_of,
    weather,
)

CUTS = {"prw": 4, "psl": 8, "ua": 3, "va": 1}


def test_a_tree_whose_variables_cut_time_differently():
    whole = weather()
    save_cmip(whole, "tree", CUTS)
    refused("tree", "--recursive", channels=CHANNELS)
    for how in ({}, {"ranks": 3}, {"threads": 3, "stride": 1}):
        got = read("tree", recursive=True, channels=CHANNELS, **how)
        same(got.fields, channels_of(whole))
        same(got.times, times_of(whole.time.values))
    assert got.names[5].endswith("prw_6hrPlevPt_MODEL_historical_r1i1p1f1_gn_0024.nc[1]"), got.names
    same(read("tree", recursive=True, channels=CHANNELS, band="3 5").fields, channels_of(whole)[:, :, 3:8])
    same(read("tree", recursive=True, channels="PSL").fields, channels_of(whole)[:, 3:])
    one = read(save(whole, "whole.nc"), channels=CHANNELS + " latitude", normalize=True)
    same(read("tree", recursive=True, channels=CHANNELS + " latitude", normalize=True).fields, one.fields)
    same(read("tree", recursive=True, channels=CHANNELS, **{"max-files": 1}).fields, channels_of(whole)[:4])


def test_random_cuts_and_gaps():
    for seed in range(6):
        random, whole = np.random.RandomState(seed), weather(12, seed)
        common = set(range(12))
        for name in ("prw", "psl", "ua", "va"):
            kept = np.flatnonzero(random.rand(12) < 0.9)
            common &= set(kept)
            for piece in np.split(kept, np.sort(random.choice(np.arange(1, len(kept)), 2, replace=False))):
                save(whole[[name]].isel(time=piece), f"{seed}/{name}-{random.randint(10**6)}.nc")
        got = read(str(seed), channels=CHANNELS)
        order = np.argsort(got.times)
        same(np.array(got.times)[order], times_of(6 * np.array(sorted(common))))
        same(np.array(got.fields)[order], channels_of(whole)[sorted(common)])


def test_ways_to_name_the_files():
    whole = weather(4)
    save(whole[["prw"]], "a/deep/x.nc")
    save(whole[["psl"]], "ab/x.nc")
    save(whole[["ua", "va"]], "winds.nc")
    for paths in ("a/deep ab winds.nc", "./a/deep/,ab//,winds.nc", f"{os.getcwd()}/a/deep/x.nc ab ab/x.nc winds.nc"):
        run(DUMP, "--datadir", *paths.split(), "--output", "dump", "--channels", CHANNELS)
        same(np.fromfile("dump.0.bin", "f4"), channels_of(whole).ravel())
    os.symlink("..", "a/deep/loop")
    os.symlink("deep", "a/latest")
    got = read(".", recursive=True, channels=CHANNELS)
    same(got.fields, channels_of(whole))
    assert got.names[0] == "a/deep/x.nc[0]" and not got.stderr, (got.names, got.stderr)


def test_dates():
    whole = weather(12)
    save_cmip(whole, "tree", CUTS)
    for limits, steps in [
        ({"start": "2001-01-02"}, range(4, 12)),
        ({"end": "2001-01-02"}, range(8)),
        ({"start": "2001-01-01T18:00", "end": "2001-01-02T06:00"}, range(3, 6)),
        ({"start": "2001", "end": "2001-01"}, range(12)),
    ]:
        same(read("tree", recursive=True, channels=CHANNELS, **limits).fields, channels_of(whole)[list(steps)])
    refused("tree", "no sample lies between", recursive=True, channels=CHANNELS, end="2000")
    result = data("info", "tree", "--recursive", "--start", "2001-02-30", status=2)
    expect_error(result, "--start: '2001-02-30' is no date")


def test_a_time_that_lacks_a_channel_is_left_out_with_a_warning():
    whole = weather()
    save_cmip(whole, "tree", CUTS)
    os.remove(glob.glob("tree/**/va_*0012.nc", recursive=True)[0])
    got = read("tree", recursive=True, channels=CHANNELS, ranks=2)
    same(got.fields, np.delete(channels_of(whole), 2, 0))
    assert got.stderr.count("2001-01-01T12:00:00', lacks V850") == 1, got.stderr
    refused("tree", "no input has the channel T500", recursive=True, channels="TMQ T500")


def test_members_and_experiments_are_never_mixed():
    first, second = weather(), weather(seed=10)
    save_cmip(first, "two", CUTS)
    save_cmip(second, "two", {**CUTS, "prw": 3}, member="r2i1p1f1")
    for channels in (CHANNELS, "TMQ"):
        refused("two", "r1i1p1f1.*r2i1p1f1", "ensemble members", "name only", recursive=True, channels=channels)
    same(read("two/historical/r2i1p1f1", recursive=True, channels=CHANNELS).fields, channels_of(second))

    save_cmip(first, "crossed", {"prw": 4})
    save_cmip(second, "crossed", {"psl": 8}, experiment="ssp585")
    refused("crossed", "prw_.*psl_.*different experiments", recursive=True, channels="TMQ PSL")
    # With a partner of its own run, there is no doubt.
    save_cmip(first, "crossed", {"psl": 8})
    same(read("crossed", recursive=True, channels="TMQ PSL").fields, channels_of(first)[:, [0, 3]])

    save(first[["prw"]].assign_attrs(variant_label="r1i1p1f1"), "attributes/a.nc")
    save(first[["psl"]].assign_attrs(variant_label="r2i1p1f1"), "attributes/b.nc")
    refused("attributes", "a.nc and .*b.nc.*ensemble members", channels="TMQ PSL")
    save(first[["prw"]].assign_coords(number=0), "numbers/a.nc")
    save(first[["psl"]].assign_coords(number=1), "numbers/b.nc")
    refused("numbers", "ensemble members", channels="TMQ PSL")

    # Where nothing names the runs, two candidates are still two.
    for folder, twice, once in [("unnamed", "psl", "prw"), ("leading", "prw", "psl")]:
        save(first[[once]], f"{folder}/once.nc")
        save(first[[twice]], f"{folder}/a.nc")
        save(second[[twice]], f"{folder}/b.nc")
        refused(folder, "both .*a.nc and .*b.nc", "leave one of them out", channels="TMQ PSL")


def test_a_series_goes_on_into_a_scenario_but_not_into_another_member():
    whole = weather()
    early, late = whole.isel(time=slice(4)), whole.isel(time=slice(4, 8))
    for root, before, after in [
        ("scenario", {}, {"experiment": "ssp585"}),
        ("member", {}, {"member": "r2i1p1f1"}),
        ("scenarios", {"experiment": "ssp245"}, {"experiment": "ssp585"}),
        ("tables", {}, {"table": "day"}),
    ]:
        save_cmip(early, root, CUTS, **before)
        save_cmip(late, root, CUTS, **after)
    same(read("scenario", recursive=True, channels=CHANNELS).fields, channels_of(whole))
    for root, difference in [("member", "ensemble members"), ("scenarios", "experiments"), ("tables", "frequencies")]:
        refused(root, difference, recursive=True, channels=CHANNELS)


def test_a_step_that_two_files_share_counts_once():
    whole = weather()
    for name in ("prw", "psl"):
        save(whole[[name]].isel(time=slice(5)), f"months/{name}-1.nc")
        save(whole[[name]].isel(time=slice(4, 8)), f"months/{name}-2.nc")
    same(read("months", channels="TMQ PSL").fields, channels_of(whole)[:, [0, 3]])


def test_a_stray_file_among_whole_samples_is_an_error():
    whole = weather()
    save(whole.isel(time=slice(4)), "flat/1.nc")
    save(whole.isel(time=slice(4, 8)).drop_vars("psl"), "flat/2.nc")
    refused("flat", "2.nc: no variable matches the channel PSL", channels=CHANNELS)
    refused("flat", "2.nc: no variable matches the channel PSL", channels="PSL")
    got = read("flat", channels=CHANNELS, skip=True)
    assert len(got.fields) == 4 and "skipping" in got.stderr


def test_a_staggered_partner_and_a_static_one():
    slope = np.broadcast_to(LAT[:, None] / 4, (2, len(LAT), len(LON)))
    middles = (LAT[1:] + LAT[:-1]) / 2
    save(weather(2)[["prw"]], "in/prw.nc")
    staggered = np.broadcast_to(middles[:, None] / 4, (2, len(middles), len(LON)))
    save(dataset([0, 6], middles, LON + 5, vas=(FIELD, staggered, {"units": "m s-1"})), "in/vas.nc")
    save(dataset(None, orog=(FIELD[1:], noise(0, 500, 500), {"units": "m"})), "in/orog.nc")
    got = read("in", channels="orog TMQ VBOT")
    close(np.array(got.fields)[:, 2, 1:-1], slope[:, 1:-1])
    same(np.array(got.fields)[:, 0], [noise(0, 500, 500)] * 2)
    assert got.names == ["prw.nc[0]", "prw.nc[1]"] and "vas is regridded" in got.matches


def test_a_level_that_the_file_does_not_state():
    whole = weather(2)
    save(whole[["prw", "psl"]], "era5/single.nc")
    save(whole[["ua", "va"]].isel(plev=0, drop=True).rename(ua="u", va="v"), "era5/levels.nc")
    refused("era5", "--channels U850=u", channels=CHANNELS)
    same(read("era5", channels="TMQ U850=u V850=v PSL").fields, channels_of(whole))
    refused("era5", "U850=w", channels="U850=w")
    # A variable that has levels is taken at the channel's, or at the one that is named.
    renamed = save(whole.rename(ua="east"), "renamed.nc")
    same(read(renamed, channels="U850=east V850=east@500").fields, whole.ua.values)
    refused(renamed, "U700=east", channels="U700=east")
    for text in ("U850=", "=u", "a=b=c"):
        expect_error(data("info", renamed, "--channels", text, status=2), "write it as U850=u")
    result = data("label", "era5", "--output", "masks", "--channels", "U850=u", "V850=v")
    assert "no cyclones were sought" not in result.stderr and os.listdir("masks") == ["single.mask.nc"]


def test_groups():
    whole = weather(3)
    save(xr.Dataset(), "groups.nc")
    save(whole[["prw", "psl"]], "groups.nc", group="surface", mode="a")
    save(whole[["ua", "va"]], "groups.nc", group="air/winds", mode="a")
    same(read("groups.nc", channels=CHANNELS).fields, channels_of(whole))
    save(whole[["prw"]] + 1, "groups.nc", group="forecast", mode="a")
    refused("groups.nc", "both surface/prw and forecast/prw", channels="TMQ")
    same(read("groups.nc", channels="TMQ=forecast/prw surface/prw").fields, np.stack([whole.prw + 1, whole.prw], 1))


def test_info_and_check_take_a_sound_download():
    whole = weather()
    whole.ua.values[:, 0, 3:5, 7:9] = np.nan
    save_cmip(whole, "tree", CUTS)
    shown = data("info", "tree", "--recursive").stdout
    for line in ("Files: 14", "Samples: 8", "TMQ [kg/m2]", "V850 = va@850", "psl [Pa]: 8 steps in 1 files"):
        assert line in shown, shown
    os.mkdir("flat")
    for path in glob.glob("tree/**/*.nc", recursive=True):
        shutil.copy(path, "flat")
    for arguments in (["tree", "--recursive"], ["flat"], ["flat", "--channels", CHANNELS]):
        assert "no problems" in data("check", *arguments, ranks=2).stdout
    assert "no input has the channel T500" in data("check", "flat", "--channels", "TMQ", "T500", status=1).stdout
    expect_error(data("stage", "flat", "--output", "staged", status=1), "separate files", "import")

    whole.prw.values[2, 0, 0] = np.nan
    whole.va.values[5] *= 8
    save_cmip(whole, "tree", CUTS)
    listed = data("check", "tree", "--recursive", status=1).stdout
    assert "TMQ has 1 missing" in listed and "gn_0030.nc: V850 is about" in listed and "U850" not in listed, listed


def test_a_large_tree_is_opened_once():
    whole = weather(110)
    save_cmip(whole, "tree", {"prw": 1, "psl": 1})
    same(read("tree", recursive=True, channels="TMQ PSL").fields, channels_of(whole)[:, [0, 3]])
    paths = sorted(glob.glob("tree/**/psl_*.nc", recursive=True))

    # A file that has changed is opened again, and a damaged index is not used.
    save(whole[["psl"]].isel(time=[50]).assign_coords(time=("time", [1e4], whole.time.attrs)), paths[50])
    assert len(read("tree", recursive=True, channels="TMQ PSL").fields) == 109
    (index,) = Path(os.environ["XDG_CACHE_HOME"], "climseg/indexes").iterdir()
    # An index that says another time shows that it, and not the file, is believed.
    with h5py.File(index, "r+") as stored:
        stored["index/times"][7, 0] += 60
    assert len(read("tree", recursive=True, channels="TMQ PSL", ranks=2).fields) == 108
    index.write_bytes(index.read_bytes()[:3000])
    assert len(read("tree", recursive=True, channels="TMQ PSL").fields) == 109
    assert index.stat().st_size > 3000


def test_stats_serve_a_joined_tree():
    whole = weather()
    save_cmip(whole, "tree", CUTS)
    data("stats", "tree", "--recursive", ranks=2)
    values = channels_of(whole)
    least, most = values.min((0, 2, 3), keepdims=True), values.max((0, 2, 3), keepdims=True)
    got = read("tree", recursive=True, channels=CHANNELS, normalize=True, end="2001-01-01")
    close(got.fields, ((values - least) / (most - least))[:4])


def test_import_writes_netcdf_for_xarray_and_cdo():
    whole = weather(3)
    whole.prw.values[1, 2, 3] = np.nan
    labels = np.random.RandomState(0).randint(-1, 3, whole.prw.shape).astype("i1")
    save_cmip(whole, "tree", CUTS)
    save(dataset([0, 6, 12], LABELS=(FIELD, labels)), "masks/m.nc")
    command = [
        "import",
        "tree",
        "masks",
        "--recursive",
        "--channels",
        CHANNELS,
        "--format",
        "netcdf",
        "--output",
        "out",
    ]
    data(*command, ranks=2)
    assert "3 already there" in data(*command).stdout
    cdo("mergetime", *sorted(glob.glob("out/*.nc")), "merged.nc")
    with xr.open_dataset("merged.nc") as merged:
        same(merged[CHANNELS.split()].to_array().transpose("time", ...).values, channels_of(whole))
        same(merged.LABELS.values, np.where(labels < 0, np.nan, labels))
        same([str(time)[:19] for time in merged.time.values], times_of([0, 6, 12]))
    same(read("out", channels=CHANNELS, labels=True).labels, labels.astype("u1"))
    expect_error(data(*command, "--merged", status=2), "--format netcdf")


run_tests(globals())
