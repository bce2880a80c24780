"""climseg-data stage gives each node its share, reads each file once, and keeps the source's split."""

import os
from pathlib import Path

from reading import classes, data, expect_error, field, read, run_tests, write_hdf5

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
