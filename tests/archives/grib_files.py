"""GRIB 1 and 2 as ecCodes and cdo write them, and damaged messages."""

import os
from pathlib import Path

import eccodes
import numpy as np
from reading import DUMP, close, data, read, refused, run, run_tests, same
from weather import (
    CHANNELS,
    LAT,
    cdo,
    channels_of,
    grib_message,
    grib_messages,
    noise,
    save_grib,
    times_of,
    weather,
)

WHOLE = weather(4)
VAPOUR = WHOLE.prw.values


def check(path, **options):
    got = read(path, channels=CHANNELS, **options)
    same(got.fields, channels_of(WHOLE))
    same(got.times, times_of(WHOLE.time.values))


def vapour(step=0, edition=2, **keys):
    return grib_message(VAPOUR[step], edition, 6 * step, shortName="tcwv", **keys)


def test_editions_packings_and_orders():
    for edition in (1, 2):
        messages = list(grib_messages(WHOLE, edition))
        check(save_grib(messages, "x.grib"), threads=3)
        np.random.RandomState(0).shuffle(messages)
        check(save_grib((b"HEADING 123\r\r\n" + message + bytes(37) for message in messages), "shuffled"), ranks=2)
    for packing in ("grid_ccsds", "grid_jpeg", "grid_ieee", "grid_complex", "grid_complex_spatial_differencing"):
        messages = [vapour(step, packingType=packing) for step in range(4)]
        packed = [eccodes.codes_get_values(eccodes.codes_new_from_message(message)) for message in messages]
        got = read(save_grib(messages, "x.grb2"), channels="TMQ", threads=2)
        same(np.array(got.fields)[:, 0, ::-1].reshape(4, -1), np.float32(packed))
        close(got.fields, VAPOUR[:, None], 0.01)
    check(save_grib(grib_messages(WHOLE, lat=LAT, jPointsAreConsecutive=1), "columns.grib"))
    same(read("x.grib", channels=CHANNELS, band="3 5").fields, channels_of(WHOLE)[:, :, 3:8])


def test_regions_directions_and_bitmaps():
    region = VAPOUR[0, 10:15, :7].copy()
    region[2, 3] = np.nan
    for edition, lon, keys in [
        (1, np.arange(-20, 50, 10), {}),
        (2, np.arange(340, 410, 10) % 360, {}),
        (1, np.arange(40, -30, -10), {"iScansNegatively": 1}),
    ]:
        stored = region[:, ::-1] if keys else region
        got = read(
            save_grib([grib_message(stored, edition, lat=LAT[14:9:-1], lon=lon, shortName="tcwv", **keys)], "x.grib"),
            channels="TMQ",
        )
        same(got.fields, region[None, None])
        same(got.lon, np.arange(-20, 50, 10))
        same(got.lat, LAT[10:15])


def test_gaussian_grids_by_cdo():
    save_grib([grib_message(np.broadcast_to(30 + LAT[:, None] / 4, VAPOUR[0].shape), 1, shortName="tcwv")], "x.grib")
    cdo("remapbil,F16", "x.grib", "gaussian.grib")
    got = read("gaussian.grib", channels="TMQ")
    close(got.lat, np.degrees(np.arcsin(np.polynomial.legendre.leggauss(32)[0])))
    close(got.fields[0][0], np.broadcast_to(30 + np.array(got.lat)[:, None] / 4, (32, 64)), 1e-4)


def test_a_message_with_two_fields():
    first, second = (
        grib_message(WHOLE[name + "a"].values[0, 0], typeOfLevel="isobaricInhPa", level=850, shortName=name)
        for name in "uv"
    )
    start = 16
    while second[start + 4] < 4:
        start += int.from_bytes(second[start : start + 4], "big")
    body = first[16:-4] + second[start:]
    save_grib([first[:8], (16 + len(body)).to_bytes(8, "big"), body], "x.grib")
    same(read("x.grib", channels="U850 V850").fields, channels_of(WHOLE)[:1, 1:3])


def test_a_message_of_edition_1_beyond_8_mebibytes():
    lat, lon = np.linspace(90, -90, 1441), np.arange(2880) / 8
    values = np.broadcast_to(np.arange(2880) % 64, (1441, 2880))
    message = grib_message(values, 1, lat=lat, lon=lon, shortName="tcwv", bitsPerValue=24)
    eccodes.codes_gribex_mode_on()
    in_larger_units = grib_message(values, 1, 6, lat=lat, lon=lon, shortName="tcwv", bitsPerValue=24)
    eccodes.codes_gribex_mode_off()
    assert len(message) > 2**23 and message[4:7] != in_larger_units[4:7]
    same(read(save_grib([message, in_larger_units], "x.grib"), channels="TMQ", band="7 2").fields, [[values[7:9]]] * 2)


def test_forecasts_gaps_and_members():
    stale = grib_message(VAPOUR[3], hour=0, shortName="tcwv", step=6)
    got = read(
        save_grib([vapour(0), stale, vapour(1), grib_message(VAPOUR[2], hour=6, shortName="tcwv", step=6)], "x.grib"),
        channels="TMQ",
    )
    same(got.fields, VAPOUR[:3, None])
    same(got.times, times_of([0, 6, 12]))

    messages = list(grib_messages(WHOLE))
    del messages[7]  # the pressure of the second step
    got = read(save_grib(messages, "gap/x.grib"), channels=CHANNELS)
    same(got.fields, channels_of(WHOLE)[[0, 2, 3]])
    assert "3 of its 4 times" in got.matches
    assert "of 4 samples" in data("stats", "gap").stdout and data("check", "gap").stdout.count("channels: msl") == 1
    same(read("gap", channels="TMQ").fields, VAPOUR[:, None])

    members = [vapour(productDefinitionTemplateNumber=1, number=number) for number in (1, 2)]
    refused(save_grib(members, "members.grib"), "2 entries along number", "grib_copy", channels="TMQ")
    save_grib(members[:1], "apart/a.grib")
    save_grib(
        [grib_message(WHOLE.psl.values[0], productDefinitionTemplateNumber=1, number=2, shortName="msl")],
        "apart/b.grib",
    )
    refused("apart", "a.grib and .*b.grib.*ensemble members", channels="TMQ PSL")
    experiments = [vapour(0, 1, experimentVersionNumber=version) for version in ("0001", "abcd")]
    refused(save_grib(experiments, "experiments.grib"), "two centres or experiments", channels="TMQ")


def test_sums_over_their_own_intervals():
    rate = np.full(VAPOUR[0].shape, 2.0**-24)
    sums = [
        grib_message(rate * 3600 * (end - start), 1, shortName="tp", stepType="accum", stepRange=f"{start}-{end}")
        for start, end in ((0, 3), (3, 4))
    ]
    got = read(save_grib(sums, "x.grib"), channels="PRECT")
    close(got.fields, [[rate]] * 2, 1e-5)
    same(got.times, times_of([3, 4]))


def test_hybrid_levels():
    a, b = np.array([0, 8000, 15000, 6000, 0.0]), np.array([0, 0, 0.25, 0.75, 1])
    q, surface = noise(0, 6, 5, 3) / 1024, noise(1, 1e5, 3e3)
    messages = [
        grib_message(q[i], typeOfLevel="hybrid", level=i + 2, shortName="q", PVPresent=1, pv=np.r_[a, b])
        for i in range(3)
    ]
    pressures = ((a[1:] + a[:-1])[1:, None, None] + (b[1:] + b[:-1])[1:, None, None] * surface) / 2
    got = read(save_grib(messages + [grib_message(surface, shortName="sp")], "x.grib"), channels="TMQ")
    close(got.fields[0][0], np.trapezoid(q, pressures, axis=0) / 9.80665, 2e-6)


def test_a_file_is_scanned_once():
    indexes = Path(os.environ["XDG_CACHE_HOME"], "climseg/indexes")
    before = set(indexes.glob("*"))
    check(save_grib(grib_messages(WHOLE), "x.grib"), ranks=2)
    (index,) = set(indexes.glob("*")) - before
    written = index.stat()
    check("x.grib")
    assert index.stat().st_ino == written.st_ino
    index.write_bytes(index.read_bytes().replace(b"tcwv", b"xxxx"))
    check("x.grib")
    assert b"tcwv" in index.read_bytes()
    save_grib(grib_messages(WHOLE.isel(time=[1, 0, 3, 2])), "x.grib")
    check("x.grib")
    Path("blocked").touch()
    result = run("env", "XDG_CACHE_HOME=blocked", "climseg-data", "info", "x.grib")
    assert result.stderr.count("cannot keep an index") == 1


def test_damage_is_named():
    for edition in (1, 2):
        first, second, third = (vapour(step, edition) for step in range(3))
        for damaged in (
            second[:-4] + b"0000",
            second[:100],
            b"XRIB" + second[4:],
            second[:7] + b"\11" + second[8:],
            second[:60] + second[64:],
        ):
            for rest in (third, b""):
                refused(
                    save_grib([first, damaged, rest], "x.grib"),
                    f"x.grib: the GRIB message at byte {len(first)} ",
                    channels="TMQ",
                )
    refused(save_grib([b"<html>Your request has expired</html>"], "x.grib"), "x.grib: it is not", channels="TMQ")


def test_sizes_that_would_lead_eccodes_astray():
    for packing, byte, value in [
        ("complex", 175, 127),
        ("complex", 70, 0),
        ("jpeg", 187, 1),
        ("jpeg", 191, 255),
        ("jpeg", 74, 0),
        ("simple", 126, 255),
    ]:
        content = bytearray(vapour(packingType="grid_" + packing))
        content[byte] = value
        refused(
            save_grib([content], "x.grib"),
            "x.grib: the GRIB message at byte 0 has (.*damaged|no valid date)",
            channels="TMQ",
        )


def test_random_damage_gives_a_result_or_one_error():
    random = np.random.RandomState(0)
    for keys in (
        {"edition": 1},
        {},
        {"packingType": "grid_second_order"},
        {"packingType": "grid_complex"},
        {"packingType": "grid_ccsds"},
        {"packingType": "grid_jpeg"},
    ):
        sound = vapour(**keys)
        for _ in range(10):
            content = bytearray(sound)
            content[random.randint(220)] = random.choice([0, 1, 127, 255, random.randint(256)])
            result = run(
                DUMP, "--datadir", save_grib([content], "x.grib"), "--output", "dump", "--channels", "TMQ", status=None
            )
            lines = [line for line in result.stderr.splitlines() if ": warning: " not in line]
            if keys.get("packingType") == "grid_jpeg":  # an ecCodes with JasPer lets that print too
                lines = [line for line in lines if line.startswith("dump: ")]
            assert len(lines) == result.returncode and all("x.grib" in line for line in lines), result.stderr


run_tests(globals())
