"""Zarr 2 and 3 as xarray writes them, and damaged stores."""

import json
import os
import shutil
from pathlib import Path

import numcodecs
import numpy as np
import xarray as xr
import zarr
from reading import DUMP, close, data, read, refused, run, run_tests, same
from weather import CHANNELS, FIELD, channels_of, dataset, save, times_of, weather
from zarr import codecs

WHOLE = weather(6)


def store(path, version, source=WHOLE, consolidated=True, **encoding):
    """`chunks` and `shards` are those of a field, and levels get one each."""

    def fitted(name):
        shapes = {key: encoding[key] for key in ("chunks", "shards") if key in encoding and source[name].ndim == 4}
        return {**encoding, **{key: shape[:1] + (1,) + shape[1:] for key, shape in shapes.items()}}

    encodings = {name: fitted(name) for name in source.data_vars}
    xr.decode_cf(source).to_zarr(path, mode="w", zarr_format=version, consolidated=consolidated, encoding=encodings)
    return path


def check(path, **options):
    got = read(path, channels=CHANNELS, **options)
    same(got.fields, channels_of(WHOLE))
    same(got.times, times_of(WHOLE.time.values))


def test_version_2():
    for compressor in (
        numcodecs.Blosc("lz4"),
        numcodecs.Blosc("zstd", shuffle=2),
        numcodecs.Zstd(),
        numcodecs.GZip(),
        numcodecs.Zlib(),
        None,
    ):
        check(store("x.zarr", 2, compressors=compressor and [compressor], chunks=(4, 7, 10)), threads=2)
    check(store("x.zarr", 2, consolidated=False))
    check(store("x.zarr", 2, filters=[numcodecs.Shuffle(4)], compressors=[numcodecs.Zlib()]))
    check(store("x.zarr", 2, dtype=">f8", chunk_key_encoding={"name": "v2", "separator": "/"}, chunks=(1, 19, 20)))
    with zarr.config.set({"array.order": "F"}):
        store("x.zarr", 2, chunks=(4, 7, 10))
    assert json.loads(Path("x.zarr/prw/.zarray").read_text())["order"] == "F"
    check("x.zarr")
    refused(store("x.zarr", 2, compressors=[numcodecs.BZ2()]), "x.zarr: prw has the codec bz2", channels="TMQ")


def test_version_3():
    for compressors in (
        [codecs.BloscCodec()],
        [codecs.ZstdCodec(checksum=True)],
        [codecs.GzipCodec(), codecs.Crc32cCodec()],
        None,
    ):
        check(store("x.zarr", 3, compressors=compressors, chunks=(4, 7, 10)), threads=2)
        check(store("x.zarr", 3, compressors=compressors, chunks=(1, 7, 10), shards=(4, 14, 20)), threads=2)
    check(store("x.zarr", 3, consolidated=False, serializer=codecs.BytesCodec(endian="big")))
    check(store("x.zarr", 3, chunk_key_encoding={"name": "default", "separator": "."}, chunks=(2, 19, 36)))
    first = codecs.ShardingCodec(chunk_shape=(1, 19, 12), index_location="start")
    alone = WHOLE[["prw"]]
    for encoding in ({"serializer": first, "compressors": None}, {"filters": [codecs.TransposeCodec(order=(2, 0, 1))]}):
        path = store("x.zarr", 3, alone, chunks=(3, 19, 36), **encoding)
        same(read(path, channels="TMQ", band="2 9").fields, WHOLE.prw.values[:, None, 2:11])


def test_packing_missing_values_and_chunks_that_were_left_out():
    holes = WHOLE[["prw"]].copy(deep=True)
    holes.prw.values[1] = holes.prw.values[2, 3, 4] = np.nan
    holes.prw.values[3] = 0
    holes.prw.attrs["comment"] = float("nan")
    labels = np.zeros(holes.prw.shape, "i1")
    labels[4, 5, 6] = 2
    for version in (2, 3):
        for encoding in (
            {},
            {"_FillValue": 1e20},
            {"dtype": "i2", "scale_factor": 0.125, "add_offset": 8.0, "_FillValue": -999},
            {"dtype": "f2"},
        ):
            path = store("x.zarr", version, holes, chunks=(1, 19, 36), **encoding)
            close(read(path, channels="TMQ").fields, holes.prw.values[:, None])
        shards = {"shards": (3, 19, 36)} if version == 3 else {}
        path = store(
            "labels.zarr", version, dataset(WHOLE.time.values, LABELS=(FIELD, labels)), chunks=(1, 19, 36), **shards
        )
        same(read(path, labels=True).labels, labels)


def test_names_groups_and_joins():
    store("in/winds.zarr", 3, WHOLE[["ua", "va"]])
    store("in/no-extension", 2, WHOLE[["prw"]])
    save(WHOLE[["psl"]], "in/psl.nc")
    check("in", ranks=2)
    same(read("in/no-extension/", channels="TMQ").fields, channels_of(WHOLE)[:, :1])
    assert "no problems" in data("check", "in").stdout
    for version in (2, 3):
        WHOLE[["prw", "psl"]].to_zarr(f"{version}.zarr", group="surface", zarr_format=version)
        WHOLE[["ua", "va"]].to_zarr(f"{version}.zarr", group="air/winds", zarr_format=version)
        check(f"{version}.zarr")
    refused("3.zarr/surface/prw", "one array", channels="TMQ")
    # A conversion beside its original is not read twice.
    store("both/x.zarr", 3)
    save(WHOLE, "both/x.nc")
    check("both")


def test_a_store_that_has_changed_is_labelled_again():
    store("x.zarr", 3, chunks=(1, 19, 36))
    data("label", "x.zarr", "--output", "masks")
    assert "Already finished: 6" in data("label", "x.zarr", "--output", "masks").stdout
    zarr.open("x.zarr", use_consolidated=False)["prw"][3] = 7
    assert "Already finished" not in data("label", "x.zarr", "--output", "masks").stdout
    assert os.listdir("masks") == ["x.mask.nc"]


def test_damage_is_named():
    def damaged(version, name, change, *patterns, **encoding):
        path = Path(store("x.zarr", version, WHOLE[["prw"]], chunks=(1, 19, 36), **encoding), name)
        path.unlink() if change is None else path.write_bytes(change(path.read_bytes()))
        refused("x.zarr", "x.zarr: ", *patterns, channels="TMQ")

    def halved(content):
        return content[: len(content) // 2]

    damaged(2, "prw/2.0.0", halved, "prw/2.0.0 is damaged")
    damaged(2, "prw/2.0.0", lambda content: b"", "prw/2.0.0 is damaged")
    damaged(2, "prw/2.0.0", halved, "prw/2.0.0 is damaged", compressors=None)
    damaged(2, "time/0", halved, "time/0 is damaged")
    damaged(2, "prw/.zarray", halved, r"prw/\.zarray is damaged")
    damaged(2, "prw/.zarray", None, r"prw/\.zarray is gone")
    damaged(2, "prw/.zattrs", None, "axes of prw have no names")
    damaged(3, "prw/zarr.json", lambda content: content.replace(b"19", b"-1"), "prw/zarr.json is damaged")
    damaged(3, "prw/c/0/0/0", halved, "prw/c/0/0/0 has a damaged index", shards=(3, 19, 36))
    checked = {"compressors": [codecs.Crc32cCodec()]}
    damaged(3, "prw/c/1/0/0", lambda content: b"\1" + content[1:], "prw/c/1/0/0 fails its checksum", **checked)
    os.remove("x.zarr/zarr.json")
    os.mkdir("folder")
    shutil.move("x.zarr", "folder")
    refused("folder", "x.zarr: it has no zarr.json", channels="TMQ")


def test_random_damage_gives_a_result_or_one_error():
    random = np.random.RandomState(0)
    for version, shards in ((2, {}), (3, {"shards": (2, 19, 36)})):
        store("x.zarr", version, WHOLE[["prw"]].isel(time=[0, 1]), consolidated=False, chunks=(1, 19, 18), **shards)
        paths = sorted(path for path in Path("x.zarr").rglob("*") if path.is_file())
        for _ in range(40):
            path = paths[random.randint(len(paths))]
            sound = path.read_bytes()
            content = bytearray(sound)
            content[random.randint(len(content))] = random.choice(list(b'0179-"[\xff'))
            path.write_bytes(content)
            result = run(DUMP, "--datadir", "x.zarr", "--output", "dump", "--channels", "TMQ", status=None)
            assert (
                result.stderr.count(": error: x.zarr") + result.stderr.count(": error: ./x.zarr") == result.returncode
            ), result.stderr
            path.write_bytes(sound)


run_tests(globals())
