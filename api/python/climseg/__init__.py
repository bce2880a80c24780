"""Masks of tropical cyclones and atmospheric rivers for xarray.

>>> model = climseg.Model("ncar-cgnet")
>>> masks = model.predict(xarray.open_dataset("gfs-2018080506.nc"))
"""

from ._errors import DataWarning, Error, UsageError
from ._model import Model

__all__ = ["DataWarning", "Error", "Model", "UsageError"]
