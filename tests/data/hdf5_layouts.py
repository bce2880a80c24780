"""Every HDF5 layout gives the values that h5py wrote, and each source of statistics is used as specified."""

import h5py
import numpy as np
from reading import classes, close, field, read, run_tests, same, write_hdf5

DATA, LABELS = field(0, (16, 7, 12)), classes()
LAST = DATA.transpose(1, 2, 0)
WANTED = [10, 0, 2, 1]


def normalized(values, low, high):
    low, high = (np.reshape(bound, (-1, 1, 1)) for bound in (low, high))
    return (values - low) / (high - low)


def test_layouts_and_storage():
    storages = [
        {},
        {"chunks": (3, 4, 5)},
        {"compression": "gzip", "shuffle": True},
        {"chunks": (1, 1, 2), "compression": "gzip"},
        {"fletcher32": True, "chunks": (2, 3, 5)},
    ]
    for index, storage in enumerate(storages):
        write_hdf5(f"a/data-{index}.h5", storage, data=LAST)
        write_hdf5(f"a/labels-{index}.h5", labels=LABELS.astype("i8"))
        write_hdf5(f"a/deepcam-{index}.h5", storage, data=LAST, labels_0=LABELS, labels_1=0 * LABELS)
        for kind in "f4", "f2", ">f4", ">f2", "f8":
            write_hdf5(f"a/single-{index}{kind}.hdf5", storage, data=DATA.astype(kind), labels=LABELS.astype(kind))
    write_hdf5("a/subset.h5", data=DATA[[2, 10, 7, 1, 0]], labels=LABELS, channels=[2, 10, 7, 1, 0])
    write_hdf5("a/sets.h5", data=DATA, labels=[LABELS, 0 * LABELS])
    write_hdf5("a/merged.h5", data=[DATA, DATA], labels=[LABELS, LABELS])
    with h5py.File("a/user-block.h5", "w", userblock_size=1024) as file:
        file.create_dataset("climate/data", data=DATA, chunks=(16, 7, 12))
        file["climate/labels"] = LABELS
    with h5py.File("a/linked.h5", "w") as file:
        file["climate/padding"] = np.zeros(4000)
        file["climate/data"] = h5py.ExternalLink("sets.h5", "climate/data")
        file["climate/labels"] = LABELS
    for first, rows in (0, 7), (5, 2):
        got = read("a", channels="10 TMQ v850 1", labels=True, band=f"{first} {rows}", threads=3)
        assert len(got.names) == 41, got.names
        for name, fields, labels in zip(got.names, got.fields, got.labels):
            print(" ", name)
            same(fields, DATA[WANTED, first : first + rows])
            same(labels, LABELS[first : first + rows])


def test_grids_of_several_tiles():
    data, labels = field(3, (3, 70, 2300)), classes(3, (70, 2300))
    write_hdf5("a/first.h5", data=data, labels=labels)
    write_hdf5("a/last.h5", data=data.transpose(1, 2, 0), labels=labels)
    got = read("a", channels="2 0", labels=True, band="9 60")
    same(got.fields, [data[[2, 0], 9:69]] * 2)
    same(got.labels, [labels[9:69]] * 2)
    assert got.bytes[0] == 60 * 2300 * (2 * 4 + 1), "only the band of the wanted channels is read"


def test_samples_larger_than_the_cache():
    """These are written with streaming stores, here to rows that are not aligned."""
    data = field(7, (3, 601, 611))
    data[1, ::50, ::7], data[2, 300] = np.inf, -5
    with h5py.File(write_hdf5("a.h5", data=data), "a") as file:
        file["climate/data"].attrs["_FillValue"] = -5
    data[np.isinf(data) | (data == -5)] = np.nan
    same(read("a.h5", channels="0 1 2").fields[0], data)
    direct = read("a.h5", channels="0 1 2", normalize=True)
    same(direct.fields[0], np.nan_to_num(data / 64))
    assert f"{np.isnan(data).sum()} missing" in direct.stderr
    same(read("a.h5", channels="0 1 2", normalize=True, cache=True, passes=2).fields, direct.fields * 2)


def test_every_float16_value():
    values = np.arange(65536, dtype="u2").view("f2").reshape(1, 256, 256)
    same(read(write_hdf5("a.h5", data=values), channels="0").fields[0], np.where(np.isfinite(values), values, np.nan))


def test_merged_file_on_several_ranks():
    data, labels = field(4, (5, 4, 7, 12)), classes(4, (5, 7, 12))
    write_hdf5("a/merged.h5", data=data, labels=labels)
    for got in read("a", channels="3 1", labels=True, count=True, threads=2, ranks=3).ranks:
        same(got.fields, data[:, [3, 1]])
        same(got.labels, labels)
        same(got.pixels, np.bincount(labels.ravel()))


def test_label_sets_times_and_channel_axis():
    other = classes(9)
    write_hdf5("a/data-2004-02-29-07-3.h5", data=LAST, labels_0=LABELS, labels_1=other)
    write_hdf5("a/sets.h5", data=DATA, labels=[LABELS, other])
    got = read("a", labels=True, label_id=1)
    same(got.labels, [other, other])
    assert got.times == ["2004-02-29T21:00:00", ""]
    write_hdf5("b/first.h5", data=DATA[:3])
    write_hdf5("b/last.h5", data=LAST[..., :3])
    got = read("b", channels="2")
    same(got.fields, [DATA[2:3]] * 2)
    assert "does not name" in got.matches


def test_statistics():
    low, high, mean = -1.0 - np.arange(16), 70.0 + np.arange(16), np.full(16, 30.0)
    expected = normalized(DATA, low, high)[WANTED]
    forms = {
        "pair-2": {"data": LAST, "data_stats": [low, high]},
        "pair-4": {"data": LAST, "data_stats": [mean, high, low, mean]},
        "single": {"data": DATA, "stats": np.transpose([low, high, mean, mean])},
    }
    for name, datasets in forms.items():
        write_hdf5(f"{name}/a.h5", labels=LABELS, **datasets)
        close(read(name, channels="10 0 2 1", normalize=True).fields[0], expected)

    write_hdf5("single/stats.h5", minval=low - 5, maxval=high)
    close(read("single", channels="10 0 2 1", normalize=True).fields[0], normalized(DATA, low - 5, high)[WANTED])
    write_hdf5("given.h5", stats=np.transpose([mean, high + 9, low, mean]))
    got = read("single", channels="10 0 2 1", normalize=True, stats="given.h5")
    close(got.fields[0], normalized(DATA, low, high + 9)[WANTED])


def test_range_of_the_training_samples_of_all_ranks():
    data = field(5, (10, 2, 7, 12)) * np.arange(1, 11, dtype="f4").reshape(-1, 1, 1, 1)
    data[:, 1] = 4
    data[5, 0, 0, 0] = 1e6  # in the test set
    for index, sample in enumerate(data):
        write_hdf5(f"a/{index}.h5", data=sample)
    train = data[[0, 1, 3, 4, 6, 7, 8, 9], 0]
    got = np.array(read("a", channels="0 1", normalize=True, set="train", ranks=3).fields)
    close(got[:, 0], (train - train.min()) / (train.max() - train.min()))
    same(got[:, 1], 0 * train)


def test_running_range_and_cache():
    data = field(6, (9, 1, 7, 12)) * np.float32([1, 3, 2, 5, 4, 4, 7, 1, 8]).reshape(-1, 1, 1, 1)
    write_hdf5("a.h5", data=data, labels=classes(6, (9, 7, 12)))
    expected = np.array([normalized(data[i], data[: i + 1].min(), data[: i + 1].max()) for i in range(9)])
    close(read("a.h5", channels="0", running=True, threads=4).fields, expected)
    close(read("a.h5", channels="0", running=True, threads=2, band="2 3").fields, expected[:, :, 2:5])

    plain = read("a.h5", channels="0", labels=True, normalize=True, passes=2)
    cached = read("a.h5", channels="0", labels=True, normalize=True, passes=2, cache=True, threads=3)
    same(cached.fields, plain.fields)
    same(cached.labels, plain.labels)
    assert min(cached.bytes[:9]) > 0 and max(cached.bytes[9:]) == 0, cached.bytes


run_tests(globals())
