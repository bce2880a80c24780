#!/bin/bash
# Every figure of climseg-eval on saved masks equals NumPy's, however the masks are stored and on any ranks.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4

"$PYTHON" - <<'END'
import numpy as np
from scenes import blobs, global_grid, noise, turned, write

lat, lon = global_grid(31, 48)
field = noise(1, (12, 31, 48), (0, 2, 2))
labels, masks = blobs(field), blobs(0.8 * field + 0.6 * noise(2, field.shape, (0, 1.5, 1.5)))
labels[0, 5:9] = -1
labels[3][labels[3] == 1] = masks[3][masks[3] == 1] = 0
hours = 12 * np.arange(12)
np.savez("truth", labels=labels, masks=masks)
for name, steps in (("a", slice(0, 5)), ("b", slice(5, 12))):
    write(f"labels/{name}.nc", lat, lon, hours[steps], LABELS=labels[steps])
    write(f"by-name/{name}.mask.nc", lat, lon, LABELS=masks[steps])
write("by-time/all.nc", times=hours[::-1] / 24 + 1, units="days since 2000-12-31", **turned(lat, lon, LABELS=masks[::-1]))
for labeller in range(3):
    write(f"experts/data-2001-01-01-00-1_{labeller}.nc", lat, lon, LABELS=(labels[1:2], masks[1:2], masks[2:3])[labeller])
write("experts/data-2001-01-01-00-2_0.nc", lat, lon, LABELS=labels[4:5])
END

ok climseg-eval --predictions by-name --datadir labels --min-pixels 3 --min-overlap 0.5 --json one.json --csv one.csv
expect_stdout '^Samples: 12$'
expect_stdout "^AR +$(printf %.4f "$(jq '.iou[2]' one.json)") "
ok_ranks 3 climseg-eval --predictions by-time --datadir labels --min-pixels 3 --min-overlap 0.5 --json three.json --csv three.csv
expect_equal "$(jq -c 'del(.source)' three.json)" "$(jq -c 'del(.source)' one.json)"
cmp one.csv three.csv
ok_ranks 2 climseg-eval --predictions experts --datadir experts --classes 4 --json experts.json

"$PYTHON" - <<'END'
import itertools
import json

import numpy as np
from numpy.testing import assert_allclose
from scenes import cell_areas, global_grid, patches, rows

labels, masks = (np.load("truth.npz")[name] for name in ("labels", "masks"))
known = labels >= 0
masks_known = np.where(known, masks, -1)
both = np.array([(labels == c) & (masks_known == c) for c in range(3)])
either = np.array([(labels == c) | (masks_known == c) for c in range(3)])
confusion = np.bincount(3 * labels[known] + masks[known]).reshape(3, 3)
hits, area = np.diag(confusion), cell_areas(*global_grid(31, 48))
each_both, each_either = both.sum((2, 3)), either.sum((2, 3))
per_sample = np.where(each_either > 0, each_both / np.maximum(each_either, 1), 1)

got = json.load(open("one.json"))
assert (got["samples"], got["dates"], got["agreement"]) == (12, 6, None)
assert got["confusion"] == confusion.tolist()
for name, expected in {
    "iou": hits / either.sum((1, 2, 3)),
    "precision": hits / confusion.sum(0),
    "recall": hits / confusion.sum(1),
    "dice": 2 * hits / (confusion.sum(0) + confusion.sum(1)),
    "area_weighted_iou": (both * area).sum((1, 2, 3)) / (either * area).sum((1, 2, 3)),
    "per_sample_iou": per_sample.mean(1),
}.items():
    assert_allclose(got[name], expected, rtol=1e-7, err_msg=name)
    if name.endswith("iou"):
        assert_allclose(got["mean_" + name], expected.mean(), rtol=1e-7, err_msg=name)

# All 6^6 draws of the dates give the distribution that the bootstrap samples.
draws = np.array(list(itertools.product(range(6), repeat=6)))
by_date = [counts.reshape(3, 6, 2).sum(2)[:, draws].sum(2) for counts in (each_both, each_either)]
for iou, (low, high) in zip(by_date[0] / by_date[1], got["iou_interval"], strict=True):
    assert 0.013 < np.mean(iou < low) < 0.037 and 0.013 < np.mean(iou > high) < 0.037


def cover(own, other):
    shares = []
    for mine, theirs in zip(own, other, strict=True):
        ids = patches(mine, wraps=True)
        shares += [theirs[ids == i].mean() for i in range(1, ids.max() + 1) if (ids == i).sum() >= 3]
    return len(shares), sum(share >= 0.5 for share in shares)


for c, name in ((1, "TC"), (2, "AR")):
    (labelled, found), (predicted, real) = cover(labels == c, masks_known == c), cover(masks_known == c, labels == c)
    assert 0 < found < labelled and 0 < real < predicted
    assert list(got["storms"][name].values()) == [labelled, found, labelled - found, predicted, predicted - real]

table = rows("one.csv")
assert [table[6][name] for name in ("file", "step", "time")] == ["b.nc", "1", "2001-01-04T00:00:00"]
assert table[3]["iou_TC"] == ""
assert_allclose([float(row["iou_AR"]) for row in table], per_sample[2], rtol=1e-7)

got = json.load(open("experts.json"))
pairs = list(itertools.combinations((labels[1] == 2, masks[1] == 2, masks[2] == 2), 2))
common, union = np.array([[(a & b).sum(), (a | b).sum()] for a, b in pairs]).T
assert got["agreement"]["pairs"] == 3
assert_allclose(got["agreement"]["iou"][2], common.sum() / union.sum(), rtol=1e-7)
assert_allclose(got["agreement"]["per_pair_iou"][2], (common / union).mean(), rtol=1e-7)
assert got["iou"] == [1, 1, 1, None] and got["mean_iou"] == 1 and got["iou_interval"][2] == [None, None]
END
