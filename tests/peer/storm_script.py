"""What a scientist would write instead of climseg-predict and climseg-events: MODEL_FOLDER DATA.nc OUTPUT_FOLDER.

The data is global, from south to north and from longitude 0. The table lists patches and does not track them.
"""

import json
import sys
from pathlib import Path

import torch  # isort: skip  # first, so that the others get its newer C++ library
import cgnet
import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

model, data, output = map(Path, sys.argv[1:])
weights = torch.load(model / "weights.pth", map_location="cpu", weights_only=True)
fields = json.loads((model / "config.json").read_text())["fields"]
mean, deviation = (torch.tensor([field[key] for field in fields.values()])[:, None, None] for key in ("mean", "std"))


def regrid(planes, height, width):
    """Bilinear, with the poles and the first longitude in place."""
    closed = torch.cat([planes, planes[..., :1]], -1)
    return torch.nn.functional.interpolate(closed, (height, width + 1), mode="bilinear", align_corners=True)[..., :-1]


dataset = xr.open_dataset(data)
lat, lon = dataset.lat.values, dataset.lon.values
areas = np.cos(np.radians(lat))[:, None] * np.ones(lon.size) * 111.2**2 * (lat[1] - lat[0]) * (lon[1] - lon[0])
masks, rows = np.empty((dataset.time.size, lat.size, lon.size), np.int8), []
for step, time in enumerate(dataset.time.values):
    x = torch.from_numpy(np.stack([dataset[name][step].values for name in fields]))[None]
    with torch.inference_mode():
        probabilities = cgnet.forward(weights, regrid((x - mean) / deviation, 768, 1152)).softmax(1)
        masks[step] = regrid(probabilities, lat.size, lon.size)[0].numpy().argmax(0)
    for label in 1, 2:
        patches, _ = ndimage.label(masks[step] == label, np.ones((3, 3)))
        for number, box in enumerate(ndimage.find_objects(patches), 1):
            area = areas[box] * (patches[box] == number)
            centre = np.average(lat[box[0]], weights=area.sum(1)), np.average(lon[box[1]], weights=area.sum(0))
            rows.append((time, label, *centre, area.sum()))
output.mkdir()
labels = xr.DataArray(masks, [dataset.time, dataset.lat, dataset.lon], name="LABELS")
labels.to_netcdf(output / "masks.nc", encoding={"LABELS": {"zlib": True, "complevel": 1}})
pd.DataFrame(rows, columns=["time", "class", "lat", "lon", "area_km2"]).to_csv(output / "storms.csv")
