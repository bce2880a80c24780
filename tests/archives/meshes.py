"""Curvilinear, rotated, reduced and unstructured grids, on smooth fields and against cdo."""

import numpy as np
import xarray as xr
from reading import close, data, read, refused, run_tests, same
from scipy.spatial import ConvexHull, cKDTree
from weather import FIELD, LAT, LON, cdo, dataset, noise, save, save_grid_description

NORTH, EAST, WATER = {"units": "degrees_north"}, {"units": "degrees_east"}, {"units": "kg m-2"}
TIME = {"time": ("time", [0.0, 6], {"units": "hours since 2001-01-01"})}


def unit_vectors(lat, lon):
    lat, lon = np.radians(np.asarray(lat, "f8")), np.radians(np.asarray(lon, "f8"))
    return np.stack(np.broadcast_arrays(np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)), -1)


def places(vectors):
    vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.degrees(np.arcsin(vectors[..., 2])), np.degrees(np.arctan2(vectors[..., 1], vectors[..., 0]))


def smooth(lat, lon):
    x, y, z = np.moveaxis(unit_vectors(lat, lon), -1, 0)
    return 30 + 10 * x * y + 8 * np.sin(2 * z + x)


def grid_of(got):
    return np.meshgrid(got.lat, got.lon, indexing="ij")


def error_of(got):
    return np.nanmax(np.abs(got.fields[0][0] - smooth(*grid_of(got))))


def bound(degrees):
    """Linear interpolation is off by less than h^2 / 2 times the curvature, which is below 50 here."""
    return 25 * np.radians(degrees) ** 2


def spiral(count):
    index = np.arange(count) + 0.5
    return np.degrees(np.arcsin(1 - 2 * index / count)), index * 137.50776405 % 360


def cubed_sphere(side):
    a, b = np.meshgrid(*2 * [np.tan(np.linspace(-np.pi / 4, np.pi / 4, side + 1))])
    faces = [np.roll(np.stack([np.full_like(a, sign), a, b], -1), axis, -1) for sign in (-1, 1) for axis in range(3)]
    return places(np.concatenate(faces).reshape(-1, 3))  # the edges' points come twice


def columns(lat, lon, values=None):
    values = smooth(lat, lon) if values is None else values
    return xr.Dataset(
        {
            "TMQ": (("time", "ncol"), [values, values + 1], WATER),
            "lat": ("ncol", lat, NORTH),
            "lon": ("ncol", lon, EAST),
        },
        TIME,
    )


def curvilinear(lat, lon, **variables):
    coords = {"lat": (("y", "x"), lat, NORTH), "lon": (("y", "x"), lon, EAST)}
    return xr.Dataset({"prw": (("y", "x"), smooth(lat, lon), WATER), **variables}, coords)


def unrotate(pole_lat, pole_lon, rlat, rlon):
    """The true places, and the eastward and northward part of the direction of rlon."""
    up, origin = unit_vectors(pole_lat, pole_lon), unit_vectors(90 - pole_lat, pole_lon + 180)
    frame = np.stack([origin, np.cross(up, origin), up])
    lat, lon = places(unit_vectors(rlat[:, None], rlon) @ frame)
    along = np.broadcast_to(unit_vectors(0, rlon + 90) @ frame, lat.shape + (3,))
    return lat, lon, (along * unit_vectors(0, lon + 90)).sum(-1), (along * unit_vectors(lat + 90, lon)).sum(-1)


def test_global_meshes_converge_at_second_order():
    for make, sizes in ((spiral, (2600, 41000)), (cubed_sphere, (20, 80))):
        errors = []
        for size, degrees in zip(sizes, (4, 1)):
            got = read(save(columns(*make(size)), "x.nc"), channels="TMQ")
            assert got.wraps and (got.lat[0], got.lat[-1], got.lat[1] + 90) == (-90, 90, degrees), got.lat[:2]
            assert np.isfinite(got.fields).all() and not got.stderr and error_of(got) < bound(degrees), error_of(got)
            close(got.fields[1], got.fields[0] + 1)
            errors.append(error_of(got))
        assert errors[0] > 10 * errors[1], errors


def test_the_triangles_are_delaunays():
    random = np.random.RandomState(0)
    lat, lon = (
        np.float32(angles + random.uniform(-1, 1, 1500) * np.cos(np.radians(spiral(1500)[0])))
        for angles in spiral(1500)
    )
    values, points = random.uniform(10, 50, 1500), unit_vectors(lat, lon)
    got = read(save(columns(lat, lon, values), "x.nc"), channels="TMQ")
    corners, targets = ConvexHull(points).simplices, unit_vectors(*grid_of(got)).reshape(-1, 3)
    weights = np.einsum("tij,pj->pti", np.linalg.inv(points[corners].transpose(0, 2, 1)), targets)
    holding = weights.min(-1).argmax(-1)
    weights = weights[np.arange(len(targets)), holding]
    wanted = (weights * values[corners[holding]]).sum(-1) / weights.sum(-1)
    # Four points that nearly share a circle may be split either way.
    assert np.mean(np.abs(got.fields[0][0].ravel() - wanted) < 0.05) > 0.99


def test_a_mesh_that_is_fine_in_one_place():
    coarse, fine = spiral(3000), spiral(400000)
    near, far = (
        unit_vectors(*fine) @ unit_vectors(20, 300) > 0.97,
        unit_vectors(*coarse) @ unit_vectors(20, 300) < 0.968,
    )
    got = read(save(columns(*(np.r_[a[far], b[near]] for a, b in zip(coarse, fine))), "x.nc"), channels="TMQ")
    # Cells of 3.7 degrees, and a gap of half a degree round the fine part, make edges of up to 8.
    assert np.isfinite(got.fields).all() and error_of(got) < bound(8)
    middle = unit_vectors(*grid_of(got)) @ unit_vectors(20, 300) > 0.975
    assert np.abs(got.fields[0][0] - smooth(*grid_of(got)))[middle].max() < bound(0.35)
    assert got.fields[0].size < 6 * (near.sum() + far.sum())


def test_places_beyond_the_edge_and_in_a_hole_are_not_covered():
    lat, lon = spiral(160000)
    distance = np.degrees(np.arccos(unit_vectors(lat, lon) @ unit_vectors(10, 178)))
    ring = (distance > 6) & (distance < 15)
    labelled = columns(lat[ring], lon[ring]).assign(LABELS=("ncol", np.int8(lat[ring] > 10) * 2))
    got = read(save(labelled, "x.nc"), channels="TMQ", labels=True)
    assert not got.wraps and got.lon[0] > 162 and got.lon[-1] < 194
    distance, covered = (
        np.degrees(np.arccos(unit_vectors(*grid_of(got)) @ unit_vectors(10, 178))),
        np.isfinite(got.fields[0][0]),
    )
    assert covered[(distance > 6.5) & (distance < 14.5)].all() and not covered[(distance < 5.5) | (distance > 15)].any()
    assert np.abs(got.fields[0][0] - smooth(*grid_of(got)))[(distance > 6.5) & (distance < 14.5)].max() < bound(0.6)
    nearest = cKDTree(unit_vectors(lat[ring], lon[ring])).query(unit_vectors(*grid_of(got)))[1]
    assert np.mean((got.labels[0] == labelled.LABELS.values[nearest])[covered]) > 0.99
    same(got.labels[0] == 255, ~covered)
    assert "no problems" in data("check", "x.nc").stdout
    filled = read("x.nc", channels="TMQ", missing="nearest", normalize=True, band="3 20")
    assert np.isfinite(filled.fields).all() and not filled.stderr


def test_mpas_icon_and_a_mesh_apart():
    lat, lon = spiral(5000)
    wanted = read(save(columns(lat, lon), "plain.nc"), channels="TMQ").fields
    values, radians = columns(lat, lon).TMQ.values, np.radians([lat, lon])
    edges = {name: ("nEdges", np.zeros(15000)) for name in ["latEdge", "lonEdge", "dcEdge", "dvEdge", "angleEdge"]}
    mesh = save(
        xr.Dataset({**edges, "latCell": ("nCells", radians[0]), "lonCell": ("nCells", radians[1])}), "mpas/static.nc"
    )
    levels = {"plev": ("plev", [500.0, 850], {"units": "hPa"})}
    air = {
        "precipw": (("time", "nCells"), values, WATER),
        "ua": (("time", "nCells", "plev"), np.stack([0 * values, values], -1)),
    }
    save(xr.Dataset(air, {**TIME, **levels}), "mpas/diag.nc", format="NETCDF3_64BIT", unlimited_dims=["time"])
    refused("mpas/diag.nc", "diag.nc", "--mesh", channels="U850")
    close(read("mpas", mesh=mesh, channels="TMQ=precipw U850").fields, np.repeat(wanted, 2, 1), 1e-5)
    refused("mpas/diag.nc", "--mesh: .*few.nc.*diag.nc", mesh=save(columns(*spiral(99)), "few.nc"), channels="U850")

    centres = {
        name: ("ncells", angles, {"units": "radian", "standard_name": f"grid_{long}"})
        for name, long, angles in zip(("clat", "clon"), ("latitude", "longitude"), radians)
    }
    icon = xr.Dataset(
        {"tqv": (("time", "ncells"), values, WATER), "clat_bnds": (("ncells", "vertices"), np.zeros((5000, 3)))},
        {**TIME, **centres},
    )
    save(icon, "icon.nc", encoding={"tqv": {"zlib": True, "chunksizes": (2, 1200)}})
    close(read("icon.nc", channels="TMQ", threads=2).fields, wanted, 1e-5)
    assert "Variables: tqv [kg m-2]\n" in data("info", "icon.nc").stdout


def test_a_regular_grid_in_two_dimensional_coordinates_is_not_interpolated():
    lat, lon = np.meshgrid(LAT[::-1], LON - 180, indexing="ij")
    values = noise(0, 30, 20)
    stored = curvilinear(lat, lon, prw=(("y", "x"), values, WATER))
    wanted = read(save(dataset(None, LAT[::-1], LON - 180, prw=(FIELD[1:], values)), "plain.nc"), channels="TMQ")
    for form in (stored, stored.transpose("x", "y")):
        got = read(save(form, "x.nc"), channels="TMQ")
        same(got.fields, wanted.fields)
        same(got.lon, wanted.lon)


def rotated(pole_lat, pole_lon, rlat, rlon):
    """With a wind of 10 m/s to the east and 5 to the north, along the grid."""
    lat, lon, cosine, sine = unrotate(pole_lat, pole_lon, rlat, rlon)
    mapped = {"grid_mapping": "rotated_pole"}
    pole = {
        "grid_mapping_name": "rotated_latitude_longitude",
        "grid_north_pole_latitude": pole_lat,
        "grid_north_pole_longitude": pole_lon,
    }
    axes = ("rlat", "rlon")
    return xr.Dataset(
        {
            "prw": (axes, smooth(lat, lon), {**WATER, **mapped}),
            "uas": (axes, 10 * cosine + 5 * sine, {"standard_name": "grid_eastward_wind", **mapped}),
            "vas": (axes, 5 * cosine - 10 * sine, {"standard_name": "grid_northward_wind", **mapped}),
            "rotated_pole": ((), 0, pole),
        },
        {
            "rlat": ("rlat", rlat, {"standard_name": "grid_latitude", "units": "degrees"}),
            "rlon": ("rlon", rlon, {"standard_name": "grid_longitude", "units": "degrees"}),
        },
    ), {"lat": (axes, lat, NORTH), "lon": (axes, lon, EAST)}


def check_winds(got, tolerance=0.02):
    winds = np.array(got.fields)[0, -2:]
    covered = np.isfinite(winds[0]) & (np.abs(grid_of(got)[0]) < 80)
    assert covered.mean() > 0.3 and np.abs(winds[:, covered] - [[10], [5]]).max() < tolerance


def test_a_rotated_pole_against_cdo_with_its_winds_turned():
    cordex, true_places = rotated(39.25, -162.0, np.arange(-23, 22, 0.5), np.arange(-28, 18, 0.5))
    got = read(save(cordex, "x.nc"), channels="TMQ UBOT VBOT")
    assert got.lat[1] - got.lat[0] == 0.5 and error_of(got) < bound(0.5) and "uas is turned" in got.matches
    assert np.abs(cordex.uas - 10).max() > 3
    check_winds(got)
    cdo(f"remapbil,{save_grid_description(got)}", "-selname,prw", "x.nc", "cdo.nc")
    theirs = xr.load_dataset("cdo.nc").prw.values
    assert np.nanmax(np.abs(got.fields[0][0] - theirs)) < bound(0.5)
    assert np.mean(np.isnan(theirs) != np.isnan(got.fields[0][0])) < 0.002

    stated = cordex.assign_coords(true_places)
    for form in (
        stated,
        stated.transpose("rlon", "rlat"),
        stated.isel(rlon=slice(None, None, -1), rlat=slice(None, None, -1)),
        cordex.transpose("rlon", "rlat"),
    ):
        check_winds(read(save(form, "x.nc"), channels="UBOT VBOT"))
    for name in ("uas", "vas"):
        save(stated[[name]], f"apart/{name}.nc")
    same(read("apart", channels="VBOT").fields[0][0], read("apart", channels="UBOT VBOT").fields[0][1])
    refused("apart/uas.nc", "needs the other component", channels="UBOT")
    # CORDEX's own files have turned them already.
    stated.uas.attrs["standard_name"], stated.vas.attrs["standard_name"] = "eastward_wind", "northward_wind"
    assert np.nanmax(np.abs(read(save(stated, "x.nc"), channels="UBOT").fields[0] - 10)) > 3


def test_a_domain_round_the_pole_and_transports_from_its_winds():
    arctic, _ = rotated(6.55, 0.0, np.arange(-25.0, 26), np.arange(-25.0, 26))
    got = read(save(arctic, "x.nc"), channels="TMQ UBOT VBOT")
    assert got.wraps and got.lat[-1] == 90 and np.isfinite(got.fields[0][:, -10:]).all() and error_of(got) < bound(1)
    check_winds(got, 0.05)
    levels = xr.DataArray([1e5, 1e5 - 9806.65], dims="plev", attrs={"units": "Pa"})
    aloft = arctic.rename(uas="ua", vas="va").drop_vars("prw")
    aloft["hus"] = xr.full_like(aloft.ua, 1e-3).assign_attrs(standard_name="specific_humidity")
    for name in ("ua", "va", "hus"):
        aloft[name] = aloft[name].expand_dims(plev=levels.values)
    aloft.plev.attrs["units"] = "Pa"
    check_winds(read(save(aloft, "aloft.nc"), channels="IVTX IVTY"), 0.05)


def test_a_moving_nest():
    frames = [
        np.meshgrid(np.arange(20.0, 30, 0.5) + step, np.arange(-90.0, -80, 0.5) - 2 * step, indexing="ij")
        for step in range(2)
    ]
    lat, lon = np.array(frames).transpose(1, 0, 2, 3)
    axes = ("time", "south_north", "west_east")
    nest = xr.Dataset({"TMQ": (axes, smooth(lat, lon)), "XLAT": (axes, lat), "XLONG": (axes, lon)}, TIME)
    got = read(save(nest, "wrfout"), channels="TMQ")
    same([got.lat[0], got.lat[-1], got.lon[0], got.lon[-1]], [20, 30.5, -92, -80.5])
    close(got.fields[0][0, :20, 4:], smooth(lat[0], lon[0]))
    close(got.fields[1][0, 2:, :20], smooth(lat[1], lon[1]))
    assert np.isfinite(got.fields).sum() == 800


def test_an_icosahedral_grid_against_cdo():
    lat, lon = np.meshgrid(np.linspace(-90, 90, 361), np.arange(0, 360, 0.5), indexing="ij")
    save(dataset(None, lat[:, 0], lon[0], prw=(FIELD[1:], smooth(lat, lon), WATER)), "fine.nc")
    cdo("-setgridtype,unstructured", "-remapbil,gme32", "fine.nc", "gme.nc")
    got = read("gme.nc", channels="TMQ")
    cdo(f"remapcon,{save_grid_description(got)}", "gme.nc", "cdo.nc")
    theirs = xr.load_dataset("cdo.nc").prw.values
    assert error_of(got) < min(bound(2.5), np.abs(theirs - smooth(*grid_of(got))).max())
    # Their remapping is of first order: off by the slope, below 25, over half a cell.
    assert np.abs(got.fields[0][0] - theirs).max() < 25 * np.radians(1)


def test_what_has_no_places_is_refused():
    refused(save(columns(np.zeros(50), np.zeros(50)), "x.nc"), "x.nc: too few of its points", channels="TMQ")
    refused(save(columns(np.zeros(50), np.arange(50.0)), "x.nc"), "x.nc: its points lie along a line", channels="TMQ")
    metres = {name: (name, 1e4 * np.arange(9), {"standard_name": f"projection_{name}_coordinate"}) for name in "xy"}
    refused(
        save(xr.Dataset({"prw": (("y", "x"), np.ones((9, 9)))}, metres), "x.nc"), "projected", "--mesh", channels="TMQ"
    )


run_tests(globals())
