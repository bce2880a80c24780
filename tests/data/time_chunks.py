"""Chunks that span time are inflated once. The bytes that the reader fetches count the inflations."""

import h5py
import numpy as np
from reading import classes, data, field, read, run_tests, same, write_netcdf

STEPS = 120
TMQ, LABELS = field(0, (STEPS, 7, 12)), classes(0, (STEPS, 7, 12))


def write(path, chunks):
    """Returns the bytes of all its chunks."""
    variables = {"TMQ": ("time lat lon", TMQ, {}), "LABELS": ("time lat lon", LABELS, {})}
    write_netcdf(path, variables, zlib=True, chunksizes=chunks)
    with h5py.File(path) as file:
        return sum(file[name].id.get_storage_size() for name in variables)


def test_in_order():
    for chunks in (50, 4, 5), (120, 1, 1), (7, 7, 12):
        stored = write("in/a.nc", chunks) + write("in/b.nc", chunks)
        for threads in 1, 4:
            got = read("in", channels="TMQ", labels=True, threads=threads)
            same(np.array(got.fields)[:, 0], np.concatenate([TMQ, TMQ]))
            same(got.labels, np.concatenate([LABELS, LABELS]))
            assert sum(got.bytes) == stored and not got.stderr, (chunks, threads, sum(got.bytes), stored)


def test_the_cache_needs_room_for_two_rows_of_chunks_and_no_more():
    stored, row = write("a.nc", (30, 4, 6)), 30 * 7 * 12 * 5 + 8 * 256
    assert sum(read("a.nc", channels="TMQ", labels=True, chunk_cache=2 * row, passes=2).bytes) == 2 * stored
    # With half of that, it keeps half of a chunk's steps at a time.
    got = read("a.nc", channels="TMQ", labels=True, chunk_cache=row)
    same(np.array(got.fields)[:, 0], TMQ)
    assert sum(got.bytes) == 2 * stored


def test_time_as_the_last_axis_without_chunks():
    write_netcdf("a.nc", {"TMQ": ("lat lon time", TMQ.transpose(1, 2, 0), {})}, "NETCDF3_CLASSIC")
    got = read("a.nc", channels="TMQ")
    same(np.array(got.fields)[:, 0], TMQ)
    assert sum(got.bytes) == TMQ.nbytes


def test_out_of_order_is_cached_or_draws_advice():
    stored = write("a.nc", (30, 4, 6))
    got = read("a.nc", channels="TMQ", labels=True, stride=37, threads=3)
    assert sum(got.bytes) == stored and not got.stderr
    got = read("a.nc", channels="TMQ", labels=True, stride=37, threads=3, chunk_cache=20000, ranks=2)
    same(np.array(got.fields)[:, 0], TMQ[np.arange(STEPS) * 37 % STEPS])
    assert got.stderr.count("a.nc: its chunks span many time steps") == 1 and "nccopy" in got.stderr


def test_ranks_share_the_steps():
    write("a.nc", (50, 4, 5))
    data("stats", "a.nc", ranks=3)
    with h5py.File("stats.h5") as file:
        np.testing.assert_allclose(file["climate/stats"][0, 2], TMQ.mean(dtype="f8"), 1e-12)
    assert f"Checked {STEPS} samples" in data("check", "a.nc", ranks=3).stdout


run_tests(globals())
