"""The split is the original trainer's, and nodes with their own folders list their own files."""

import numpy as np
from reading import field, read, run_tests, write_hdf5, write_netcdf

SETS = "train", "test", "validation"


def test_random_split_follows_numpy():
    for count in 10, 1237:
        write_hdf5("a.h5", data=np.zeros((count, 1, 2, 2), "f4"))
        order, train_end = np.random.RandomState(12345).permutation(count), int(0.8 * count)
        for name, members in zip(SETS, np.split(order, [train_end, train_end + int(0.1 * count)])):
            assert read("a.h5", set=name).names == [f"a.h5[{step}]" for step in sorted(members)]


def test_files_sort_bytewise():
    for name in "b", "B", "a10", "a9", "\u00e4":
        write_hdf5(f"a/{name}.h5", data=field(0, (1, 2, 2)))
    assert read("a").names == ["B.h5", "a10.h5", "a9.h5", "b.h5", "\u00e4.h5"]
    assert read("a", max_files=2, ranks=3).names == ["B.h5", "a10.h5"]


def test_chronological_split_keeps_dates_whole():
    for name, first in ("late", 0), ("early", 21):
        hours = ("time", 8.0 * np.arange(first, first + 21), {"units": "hours since 2000-01-01"})
        write_netcdf(f"a/{name}.nc", {"time": hours, "TMQ": ("time lat lon", field(0, (21, 7, 12)), {})})
    days = [[int(time[8:10]) for time in read("a", set=name, mode="chronological").times] for name in SETS]
    assert [sorted(part) for part in days] == [sorted(list(range(1, 12)) * 3), [12] * 3, [13] * 3 + [14] * 3], days


def test_local_folders():
    for node, names in enumerate(["abc", "de"]):
        for name in names:
            write_hdf5(f"node{node}/{name}.h5", data=np.float32([[[0, 10 * (node + 1)], [0, 0]]]))
    got = read("node{node}", channels="0", local=True, normalize=True, ranks=4, nodes=2).ranks
    assert [len(rank.names) for rank in got] == [3, 3, 2, 2]
    assert [rank.fields[0].max() for rank in got] == [0.5, 0.5, 1, 1], "the range is that of all nodes"


run_tests(globals())
