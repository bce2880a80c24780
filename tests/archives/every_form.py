"""The same weather gives the same model, masks, scores and storms in every form."""

import glob
import json
import os
from pathlib import Path

import h5py
import numpy as np
import xarray as xr
from reading import data, expect_error, run, same
from weather import CHANNELS, COLUMN, FIELD, dataset, grib_messages, on_levels, save, save_cmip, save_grib

STEPS = 12
data(
    "synth", "--output", "scenes", "--layout", "netcdf", "--samples", STEPS, "--steps-per-file", STEPS, "--grid", 37, 72
)
scenes = xr.load_dataset(glob.glob("scenes/*.nc")[0], decode_times=False)


def rounded(name, eighths=8):
    return np.round(scenes[name].values * eighths) / eighths


def aloft(name):
    return COLUMN, np.stack([rounded(name), rounded(name) / 2], 1), {"units": "m s-1"}


grid = {"hours": 6 * np.arange(STEPS), "lat": scenes.lat.values, "lon": scenes.lon.values}
fields = {"prw": (FIELD, rounded("TMQ"), {"units": "kg m-2"}), "psl": (FIELD, rounded("PSL", 1), {"units": "Pa"})}
whole = on_levels(dataset(**grid, **fields, ua=aloft("U850"), va=aloft("V850")), [850, 500])
save(dataset(**grid, LABELS=(FIELD, scenes.LABELS.values)), "labels/labels.nc")
save(whole.assign(LABELS=(FIELD, scenes.LABELS.values)), "whole/x.nc")
save_cmip(whole, "tree", {"prw": 5, "psl": 12, "ua": 4, "va": 7})
xr.decode_cf(whole).to_zarr("two/x.zarr", zarr_format=2)
xr.decode_cf(whole).to_zarr("three/x.zarr", encoding={"prw": {"chunks": (1, 37, 36), "shards": (4, 37, 72)}})
for edition in (1, 2):
    save_grib(grib_messages(whole, edition), f"grib{edition}/x.grib")
for name in ("prw", "psl"):
    save(whole[[name]], f"old/{name}.nc")
save(whole[["ua", "va"]].isel(plev=0, drop=True).rename(ua="u", va="v"), "old/winds.nc")
FORMS = {name: [name] for name in ("whole", "two", "three", "grib1", "grib2")}
FORMS.update(tree=["tree", "--recursive"], old=["old", "--channels", "U850=u", "V850=v"])


def train(output, *arguments):
    small = [
        "--preset",
        "small",
        "--stem",
        "8",
        "--growth",
        "4",
        "--blocks",
        "1",
        "1",
        "--epochs",
        "6",
        "--lr",
        "0.01",
        "--frequencies",
        "auto",
        "--backend",
        "cpu",
    ]
    run("climseg-train", *small, "--output", output, *arguments)
    weights = []
    with h5py.File(f"{output}/model.h5") as model:
        model.visititems(
            lambda _, item: weights.append(item[()].tobytes()) if getattr(item, "dtype", "") == "f4" else None
        )
        assert b"U850=u" not in Path(output, "model.h5").read_bytes()
    return weights


def masks_in(folder):
    masks = [
        xr.load_dataset(path, mask_and_scale=False).sortby("lat").LABELS
        for path in sorted(glob.glob(folder + "/*.mask.nc"))
    ]
    return xr.concat(masks, "time")


def predict(output, *arguments, **how):
    return run("climseg-predict", "--model", "model/model.h5", "--output", output, "--datadir", *arguments, **how)


weights = train("model", "--datadir", "whole", "--channels", CHANNELS)
assert len(weights) > 5
assert train("joined", "--datadir", "tree", "labels", "--recursive", "--channels", CHANNELS) == weights
assert train("mixed", "--datadir", "grib2", "labels", "--channels", CHANNELS) == weights
assert train("renamed", "--datadir", "old", "labels", "--channels", "TMQ U850=u V850=v PSL") == weights
assert (
    "U850=u" in Path("renamed/params.yaml").read_text() and "datadir: whole\n" in Path("model/params.yaml").read_text()
)

for name, form in FORMS.items():
    predict(f"masks/{name}", *form, ranks=1 + (name == "tree"))
    same(masks_in(f"masks/{name}").values, masks_in("masks/whole").values)
    same(masks_in(f"masks/{name}").time.values, masks_in("masks/whole").time.values)
assert len(np.unique(masks_in("masks/whole"))) > 1
assert os.listdir("masks/three") == os.listdir("masks/grib1") == ["x.mask.nc"]
assert sorted(os.listdir("masks/tree"))[1] == "prw_6hrPlevPt_MODEL_historical_r1i1p1f1_gn_0030.mask.nc"


def scores(*arguments):
    run("climseg-eval", *arguments, "--json", "scores.json")
    return json.loads(Path("scores.json").read_text())["confusion"]


assert scores("--model", "model/model.h5", "--datadir", "three", "labels") == scores(
    "--predictions", "masks/tree", "--datadir", "whole"
)


def storms(name):
    measures = ["--minimum", "PSL", "--maximum", "U850:V850", "--min-pixels", "1", "--min-steps", "1"]
    run("climseg-events", "--datadir", f"masks/{name}", *measures, "--output", "storms", "--fields", *FORMS[name])
    return Path("storms/events.csv").read_text()


assert storms("whole").count("\n") > 1 and all(storms(name) == storms("whole") for name in ("tree", "grib1", "old"))

# A mask is made again when any file that it was made of changes, and only then.
assert "Already finished: 3 files" in predict("masks/tree", *FORMS["tree"]).stdout
save_cmip(
    whole.isel(time=slice(8, 12)).assign(ua=lambda late: (late.ua * 2).assign_attrs(late.ua.attrs)), "tree", {"ua": 4}
)
assert "Predicted: 7 samples in 2 files" in predict("masks/tree", *FORMS["tree"]).stdout

# Other dates of one input do not replace its mask unasked.
predict("dates", "three", "--start", "2001-01-02", "--end", "2001-01-02")
same(masks_in("dates").values, masks_in("masks/whole").values[4:8])
expect_error(
    predict("dates", "three", "--start", "2001-01-03", status=1), "x.mask.nc has the steps of 2001-01-02", "--overwrite"
)
predict("dates", "three", "--start", "2001-01-02")
same(masks_in("dates").values, masks_in("masks/whole").values[4:])

# Files of one name in several folders.
for year, steps in (("a", slice(6)), ("b", slice(6, 12))):
    save(whole.isel(time=steps), f"years/{year}/x.nc")
predict("masks/years", "years", "--recursive")
assert sorted(os.listdir("masks/years")) == ["a_x.mask.nc", "b_x.mask.nc"]

# Masks of a mesh are on its regular grid, and unlabelled where it does not reach.
lat, lon = (values.ravel() for values in np.meshgrid(whole.lat, whole.lon, indexing="ij"))
inside = np.abs(lat) + np.abs(lon - 180) / 2 < 52
mesh = (
    whole.assign(LABELS=(FIELD, scenes.LABELS.values)).stack(ncol=("lat", "lon"), create_index=False).isel(ncol=inside)
)
save(mesh, "mesh/x.nc")
result = predict("masks/mesh", "mesh", "--probabilities", "--png")
mask = xr.load_dataset("masks/mesh/x.mask.nc")
reach = (np.abs(mask.lat) + np.abs(mask.lon % 360 - 180) / 2).values
assert (mask.LABELS.values[:, reach < 45] >= 0).all() and (mask.LABELS.values[:, reach > 56] == -1).all()
same(np.isnan(mask.probability.values[:, 0]), mask.LABELS.values == -1)
assert "missing" not in result.stderr, result.stderr
assert scores("--model", "model/model.h5", "--datadir", "mesh", "--report", "report") == scores(
    "--predictions", "masks/mesh", "--datadir", "mesh"
)
run(
    "climseg-events",
    "--datadir",
    "masks/mesh",
    "--fields",
    "mesh",
    "--minimum",
    "PSL",
    "--min-pixels",
    1,
    "--output",
    "storms",
)
