"""climseg-data info, check and stats, and the index that stats writes."""

import os
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
from reading import (
    LAT,
    LON,
    classes,
    close,
    data,
    expect_error,
    field,
    read,
    run_tests,
    same,
    write_hdf5,
    write_netcdf,
)

FIELDS, LABELS = field(0, (7, 2, 7, 12)) + np.float32([0, 1000]).reshape(2, 1, 1), classes(0, (7, 7, 12))


def write_folder(count=7):
    for index in range(count):
        write_netcdf(
            f"a/{index}.nc",
            {
                "tcwv": ("lat lon", FIELDS[index, 0], {"units": "kg m-2"}),
                "msl": ("lat lon", FIELDS[index, 1], {"units": "hPa"}),
                "LABELS": ("lat lon", LABELS[index], {}),
                "time": ("", index, {"units": "days since 2000-02-27", "calendar": "360_day"}),
            },
            "NETCDF4",
        )


def test_info():
    write_folder()
    text = data("info", "a", ranks=2).stdout
    for line in [
        "Samples: 7",
        "Layout: NetCDF-4",
        "Grid: 7 x 12, global",
        "2000-02-27T00:00:00 to 2000-03-03T00:00:00, 360_day",
        "Variables: tcwv [kg m-2], msl [hPa], LABELS",
        "PSL = msl, converted from hPa to Pa",
    ]:
        assert text.count(line) == 1, (line, text)


def test_check():
    write_folder()
    assert "7 samples in 7 files: no problems" in data("check", "a").stdout
    plane = {
        name: ("lat lon", values, {})
        for name, values in [("TMQ", FIELDS[0, 0]), ("PSL", 100 * FIELDS[0, 1]), ("LABELS", LABELS[0])]
    }
    plane["time"] = ("", 0, {"units": "days since 2001-01-01", "calendar": "360_day"})
    for name, variable, value in ("absurd", "TMQ", 1e36), ("hole", "TMQ", np.nan), ("label", "LABELS", 7):
        values = plane[variable][1].copy()
        values[3, 3] = value
        write_netcdf(f"a/{name}.nc", {**plane, variable: ("lat lon", values, {})})
        plane["time"] = ("", plane["time"][1] + 1, plane["time"][2])
    rows = {name: (axes, values[:5], {}) for name, (axes, values, _) in plane.items() if axes}
    write_netcdf("a/odd.nc", {**plane, **rows}, lat=LAT[:5])
    os.truncate("a/3.nc", 3000)
    result = data("check", "a", ranks=3, status=1)
    expect_error(result, "problems found: 5,")
    for line in [
        "a/3.nc: the file is cut short",
        "a/absurd.nc: TMQ has the absurd value 1e+36",
        "a/hole.nc: TMQ has 1 missing",
        "a/label.nc: LABELS holds the label 7",
        "a/odd.nc: its grid is 5 x 12",
    ]:
        assert line in result.stdout, (line, result.stdout)
    write_hdf5("merged.h5", data=FIELDS[:, :1], labels=LABELS)
    assert "Checked 7 samples" in data("check", "merged.h5", ranks=3).stdout


def write_month(number, scale=1, hours=(0, 6, 12), calendar="standard", lon=LON / 4, rain=1.0):
    time = ("time", hours, {"units": f"hours since 2000-{number}-1", "calendar": calendar})
    values = field(number, (3, 7, 12))
    variables = {"TMQ": ("time lat lon", scale * values, {}), "PRECT": ("time lat lon", 1e-9 * rain * values, {})}
    write_netcdf(f"a/{number}.nc", {**variables, **({"time": time} if calendar else {})}, lon=lon)


def test_check_compares_a_file_with_its_neighbours():
    for number in range(1, 6):
        write_month(number, rain=[0, 1, 20, 0.5, 1][number - 1])
    data("check", "a")
    for how, line in [
        ({"scale": 0.1}, "TMQ is about 3.[0-9]* in size, but about 3[0-9.]* in the files around it"),
        ({"scale": 0}, "TMQ is everywhere 0"),
        ({"rain": 1e5}, "PRECT is about"),
        ({"hours": (0, 144, 288)}, "its steps are 144 hours apart, but those of other files 6"),
        ({"hours": (0, 12, 6)}, "its time, 2000-03-01T06:00:00, is out of order"),
        ({"calendar": "noleap"}, "its calendar is noleap"),
        ({"calendar": None}, "it has no times"),
        ({"lon": LON / 4 + 30}, "its grid covers another region"),
    ]:
        write_month(3, **how)
        assert re.fullmatch(rf"a/3.nc\S*: {line}.*\n", data("check", "a", status=1).stdout), line
    write_month(3, scale=0.1)
    assert data("check", "a", status=1, ranks=7).stdout == data("check", "a", status=1).stdout


def test_check_says_what_it_did_not_read():
    members = {"q": ("member lat lon", FIELDS[:2, 0], {})}
    result = data("check", write_netcdf("a.nc", members), status=1)
    assert "a.nc: none of its variables (q) can be read" in result.stdout
    text = data("check", write_netcdf("a.nc", {**members, "TMQ": ("lat lon", FIELDS[0, 0], {})})).stdout
    assert re.search("a.nc: not read, .*: q\nFiles with variables that were not read: 1\n", text), text


def test_stats():
    write_folder()
    data("stats", "a", "--output", "three.h5", ranks=3)
    data("stats", "a")
    values = FIELDS.astype("f8").transpose(1, 0, 2, 3).reshape(2, -1) * [[1], [100]]
    with h5py.File("a/stats.h5") as one, h5py.File("three.h5") as three:
        for name in "climate/stats", "climate/class_frequencies", "index/class_pixels":
            same(one[name], three[name])
        np.testing.assert_allclose(
            one["climate/stats"], np.transpose([values.min(1), values.max(1), values.mean(1), values.std(1)]), 1e-12
        )
        close(one["climate/class_frequencies"], np.bincount(LABELS.ravel()) / LABELS.size)
    got = read("a", channels="msl TMQ", normalize=True, set="validation")
    close(got.fields[0][0] * np.ptp(values[1]) + values[1].min(), 100 * FIELDS[int(got.names[0][0]), 1])
    expect_error(data("stats", "a", "--output", "a/2.nc", status=2), "a/2.nc", "input")


def test_index_saves_opening_files_but_hides_no_change():
    write_folder()
    data("stats", "a")
    before = read("a", count=True)
    # A time that is altered in the index shows that nobody opens the file.
    with h5py.File("a/stats.h5", "a") as file:
        file["index/times"][4, 0] += 3600
    shutil.copytree("a", "copy")
    for folder in "a", "copy":
        assert read(folder, ranks=2).times[4] == before.times[4].replace("T00", "T01")
    # Other content, of the same size and time.
    status = os.stat("a/4.nc")
    shutil.copy("a/2.nc", "a/4.nc")
    os.utime("a/4.nc", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert os.path.getsize("a/4.nc") == status.st_size and read("a").times[4] == before.times[2]
    # An older file that is moved in.
    os.utime("copy/1.nc", (0, 0))
    os.rename("copy/1.nc", "a/4.nc")
    assert read("a").times[4] == before.times[1]
    os.remove("a/4.nc")
    os.rename("a/5.nc", "a/new.nc")
    after = read("a", count=True, ranks=2)
    assert after.times == before.times[:4] + before.times[6:] + before.times[5:6]
    same(after.pixels, np.bincount(LABELS[[0, 1, 2, 3, 6, 5]].ravel()))


def test_first_release_of_the_formats():
    """stats-1.h5 and sample-1.h5 are as the first release wrote them, from two synthetic 6 x 8 scenes."""
    home = Path(os.environ["CLIMSEG_SOURCE"], "tests/data")
    Path("a").mkdir()
    shutil.copy(home / "sample-1.h5", "a/data-2000-01-01-00-1.h5")
    shutil.copy(home / "stats-1.h5", "a/stats.h5")
    assert "2000-01-01T00:00:00 to 2000-01-01T00:00:00" in data("info", "a").stdout
    with h5py.File(home / "sample-1.h5") as sample, h5py.File(home / "stats-1.h5") as stats:
        scale, offset = sample["climate/packing"][1]
        low, high = stats["climate/stats"][1, :2]
        expected = (sample["climate/data"][1].astype("f8") * scale + offset - low) / (high - low)
    close(read("a", channels="PSL", normalize=True, max_files=1).fields[0][0], expected, 1e-5)


def test_each_version_of_the_index():
    """stats-2.h5 indexes sample-1.h5, as it was with the time of change below."""
    home, sample = Path(os.environ["CLIMSEG_SOURCE"], "tests/data"), "a/data-2000-01-01-00-1.h5"
    Path("a").mkdir()
    shutil.copy(home / "sample-1.h5", sample)
    # Only an index that is trusted gives its altered time, and version 1 cannot vouch for a file.
    for version, nanoseconds, hour in (1, 123, "00"), (2, 123, "01"), (2, 124, "00"):
        os.utime(sample, ns=(0, 10**18 + nanoseconds))
        shutil.copyfile(home / f"stats-{version}.h5", "a/stats.h5")
        with h5py.File("a/stats.h5", "a") as file:
            assert file.attrs["format_version"] == version
            file["index/times"][0, 0] += 3600
        assert read("a").times == [f"2000-01-01T{hour}:00:00"], (version, nanoseconds)
    got = read("a", channels="PSL", normalize=True).fields[0]
    close([got.min(), got.max()], [0, 1])


run_tests(globals())
