"""climseg-data stage gives each node its share, reads each file once, and keeps the source's split."""

import os
from pathlib import Path

import h5py
from reading import classes, data, expect_error, field, read, refused, run_tests, same, write_hdf5

STAGE = "stage", "source", "--output", "node{node}"


def expect_split_of_source(nodes, **options):
    for name in "train", "validation":
        ranks = read("node{node}", channels="0", local=True, set=name, ranks=nodes, nodes=nodes, **options).ranks
        assert sorted(sample for rank in ranks for sample in rank.names) == sorted(
            read("source", set=name, **options).names
        )
        counts = [len(rank.names) for rank in ranks]
        assert options or max(counts) - min(counts) <= 1, counts
    for node in range(nodes):
        for copy in Path(f"node{node}").glob("[!.]*"):
            assert copy.read_bytes() == Path("source", copy.name).read_bytes(), copy


def test_pairs_on_two_nodes_of_two_ranks():
    data("synth", "source", "--layout", "pair", "--samples", 11, "--grid", 8, 12)
    data("stats", "source")
    size = sum(path.stat().st_size for path in Path("source").iterdir())
    assert f"reading 23 files ({size} bytes)" in data(*STAGE, ranks=4, nodes=2).stdout
    assert sum(len(list(Path(f"node{node}").glob("*-*.h5"))) for node in range(2)) == 22 + 2, "with each node's record"
    expect_split_of_source(2)
    expect_split_of_source(2, max_files=6)

    lost = min(Path("node1").glob("data-*"))
    lost.unlink()
    assert "reading 1 files" in data(*STAGE, ranks=2, nodes=2).stdout and lost.exists()


def test_one_file_is_passed_on():
    write_hdf5(
        "source/merged.h5", data=field(0, (30, 1, 7, 12)), labels=classes(0, (30, 7, 12)), padding=field(0, 1200000)
    )
    assert f"reading 1 files ({os.path.getsize('source/merged.h5')} bytes)" in data(*STAGE, ranks=3, nodes=3).stdout
    expect_split_of_source(3)


def test_values_kept_in_other_files():
    values, labels = field(0, (2, 7, 12)), classes()
    write_hdf5("source/raw/x.h5", data=values, labels=labels)
    values.tofile("x.bin")
    layout = h5py.VirtualLayout(values.shape, "f4")
    layout[:] = h5py.VirtualSource("raw/x.h5", "climate/data", values.shape)
    with h5py.File("source/virtual.h5", "w") as file:
        file.create_virtual_dataset("climate/data", layout)
    with h5py.File("source/linked.h5", "w") as file:
        file["climate/data"], file["climate/labels"] = values, h5py.ExternalLink("raw/x.h5", "climate/labels")
    with h5py.File("source/external.h5", "w") as file:
        file.create_dataset("climate/data", values.shape, "f4", external="x.bin")
    same(read("source", channels="0 1").fields, [values] * 3)

    expect_error(data("stage", "source/virtual.h5", "--output", "copy", status=1), "copy/virtual.h5", "raw/x.h5")
    refused("copy/virtual.h5", "raw/x.h5, which is absent", channels="0")
    expect_error(data("stage", "source/linked.h5", "--output", "copy", status=1), "labels is a link to another file")
    os.truncate("x.bin", values.nbytes - 4)
    refused("source/external.h5", "x.bin, which is absent or lacks them", channels="0")


def test_refusals():
    write_hdf5("source/a.h5", data=field(0, (1, 7, 12)))
    expect_error(data(*STAGE, ranks=2, nodes=2, status=1), "without any", "--all")
    expect_error(
        data("stage", "source", "--all", "--output", "common", ranks=2, nodes=2, status=2), "several nodes share"
    )
    expect_error(data("stage", "source", "--output", "source/.", status=2), "input")
    Path("node1/a.h5").mkdir(parents=True)
    expect_error(data(*STAGE, "--all", ranks=3, nodes=3, status=1), "node1/a.h5")
    assert Path("node2/a.h5").read_bytes() == Path("source/a.h5").read_bytes(), "a failing node still passes it on"
    disk = os.statvfs(".")
    os.truncate("source/a.h5", 2 * disk.f_bavail * disk.f_frsize + 2**30)
    expect_error(data("stage", "source", "--output", "small", status=1), "GB are free")


run_tests(globals())
