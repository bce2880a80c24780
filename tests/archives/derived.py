"""TMQ and IVT from humidity and winds on levels, against NumPy's trapezoid rule."""

import numpy as np
from reading import close, data, read, refused, run_tests, same
from weather import COLUMN, FIELD, LAT, LON, dataset, noise, on_levels, save

LEVELS = np.array([1000, 925, 850, 700, 500, 300.0])
STEPS = 2


def air(levels=None):
    levels = levels or len(LEVELS)
    humidity = noise(0, 6, 5, STEPS, levels) / 1000
    return humidity, noise(1, 5, 20, STEPS, levels), noise(2, 0, 20, STEPS, levels), noise(3, 9e4, 12e3, STEPS)


def integral(values, pressures, surface=None):
    """Of (time, level, lat, lon)."""
    pressures, result = np.broadcast_to(pressures, values.shape), np.zeros(values[:, 0].shape)
    for t, i, j in np.ndindex(result.shape):
        column, at = values[t, :, i, j].astype("f8"), pressures[t, :, i, j]
        valid = np.isfinite(column) & (at <= (np.inf if surface is None else surface[t, i, j]))
        order = np.argsort(at[valid])
        result[t, i, j] = np.trapezoid(column[valid][order], at[valid][order]) / 9.80665 if valid.any() else np.nan
    return result


def expected(q, u, v, pressures, surface=None):
    east, north = integral(q * u, pressures, surface), integral(q * v, pressures, surface)
    return np.stack([integral(q, pressures, surface), east, north, np.hypot(east, north)], 1)


def variables(q, u, v, axes=COLUMN):
    winds = {"units": "m s-1"}
    return dataset([0, 6], hus=(axes, q, {"units": "1"}), ua=(axes, u, winds), va=(axes, v, winds))


def surface_pressure(values, name="ps"):
    return dataset([0, 6], **{name: (FIELD, values, {"units": "Pa"})})


def check(path, wanted, **options):
    got = np.array(read(path, channels="TMQ IVTX IVTY IVT", **options).fields)
    for k in range(4):
        close(got[:, k], wanted[:, k], 2e-6)


def test_pressure_levels_in_every_order_and_storage():
    q, u, v, _ = air()
    q[0, :2, 3, 4] = q[1, 3, 5, 6] = u[0, 4, 7, 8] = q[1, :, 9, 9] = np.nan
    whole, wanted = on_levels(variables(q, u, v), LEVELS), expected(q, u, v, 100 * LEVELS[:, None, None])
    assert np.isnan(wanted[1, :, 9, 9]).all()
    check(save(whole, "plain.nc"), wanted)
    check(save(whole.isel(plev=[5, 4, 3, 2, 1, 0]), "rising.nc", format="NETCDF3_64BIT"), wanted)
    check(save(whole.transpose("time", "lat", "lon", "plev"), "interleaved.nc"), wanted)
    chunks = {name: {"zlib": True, "chunksizes": (2, 4, 10, 20)} for name in whole.data_vars}
    check(save(whole, "chunks.nc", encoding=chunks), wanted)
    check("chunks.nc", wanted[:, :, 4:9], band="4 5")
    close(np.array(read("plain.nc", channels="IVT").fields)[:, 0], wanted[:, 3], 2e-6)
    whole["hus"] = (1000 * whole.hus).assign_attrs(units="g/kg")
    check(save(whole, "grams.nc"), wanted)
    assert (
        "integral of hus over 6 pressure levels, from 300 to 1000 hPa"
        in data("info", "plain.nc", "--channels", "TMQ").stdout
    )


def test_levels_below_the_ground_are_left_out_across_files():
    q, u, v, surface = air()
    whole = on_levels(variables(q, u, v), LEVELS)
    for name in whole.data_vars:
        save(whole[[name]], f"tree/{name}.nc")
    save(surface_pressure(surface), "tree/ps.nc")
    pressures = 100 * LEVELS[:, None, None]
    wanted = expected(q, u, v, pressures, surface)
    assert np.abs(wanted - expected(q, u, v, pressures)).max() > 1
    check("tree", wanted, ranks=2)
    # The winds may have fewer levels.
    save(whole[["ua"]].isel(plev=[0, 2, 4]), "tree/ua.nc")
    close(
        np.array(read("tree", channels="IVTX").fields)[:, 0], integral((q * u)[:, ::2], pressures[::2], surface), 2e-6
    )
    save(on_levels(whole[["ua"]], LEVELS + 1), "tree/ua.nc")
    refused("tree", "hus.nc.*ua.nc.*fewer than two levels", channels="IVT")


def test_hybrid_levels_as_cmip_cesm_and_cdo_write_them():
    q, u, v, surface = air(5)
    a, b = np.array([0.1, 0.15, 0.1, 0.03, 0]), np.array([0, 0.2, 0.5, 0.8, 0.99])
    wanted = expected(q, u, v, 1e5 * a[:, None, None] + b[:, None, None] * surface[:, None])
    whole = variables(q, u, v, ("time", "lev", "lat", "lon"))

    def with_levels(values, formula, **terms):
        levels = ("lev", values, {"formula_terms": formula, "axis": "Z"} if formula else {"long_name": "hybrid level"})
        return whole.assign_coords(lev=levels).assign(terms)

    cmip = with_levels(a + b, "ap: ap b: b ps: ps", ap=("lev", 1e5 * a, {"units": "Pa"}), b=("lev", b))
    for name in ("hus", "ua", "va"):
        save(cmip[[name, "ap", "b"]].assign(ps=surface_pressure(surface).ps), f"cmip/{name}.nc")
    check("cmip", wanted)
    same(np.array(read("cmip", channels="PS TMQ").fields)[:, 0], surface)
    for number, formula in enumerate(["a: hyam b: hybm p0: P0 ps: PS", ""]):
        cesm = with_levels(1000 * (a + b), formula, hyam=("lev", a), hybm=("lev", b), P0=((), 1e5, {"units": "Pa"}))
        check(save(cesm.assign(PS=surface_pressure(surface).ps), f"cesm-{number}.nc"), wanted)
    refused(save(cesm, "alone.nc"), "alone.nc: hus is on hybrid", "PS", channels="TMQ")
    all_a, all_b = np.r_[0, 0, 1e5 * a], np.r_[0, 0, b]
    terms = {"hyam": ("nhym", all_a, {"units": "Pa"}), "hybm": ("nhym", all_b)}
    save(with_levels(np.arange(3.0, 8), "ap: hyam b: hybm ps: aps", **terms), "cdo/air.nc")
    save(dataset([0, 6], lnsp=(FIELD, np.log(surface.astype("f8")))), "cdo/lnsp.nc")
    close(np.array(read("cdo", channels="TMQ").fields)[:, 0], wanted[:, 0], 1e-5)

    sigma = with_levels(a + b, "sigma: lev ps: ps ptop: top", top=((), 50.0, {"units": "hPa"}))
    pressures = 5000 + (a + b)[:, None, None] * (surface[:, None] - 5000)
    check(save(sigma.assign(ps=surface_pressure(surface).ps), "sigma.nc"), expected(q, u, v, pressures))


def test_ivt_from_its_components_and_what_is_stored_prevails():
    east, north, units = noise(0, 0, 500, STEPS), noise(1, 0, 500, STEPS), {"units": "kg m**-1 s**-1"}
    save(dataset([0, 6], viwve=(FIELD, east, units)), "era5/east.nc")
    refused("era5", "no variable matches the channel IVT", channels="IVT")
    save(dataset([0, 6], viwvn=(FIELD, north, units)), "era5/north.nc")
    close(np.array(read("era5", channels="IVT").fields)[:, 0], np.hypot(east, north))
    q, u, v, _ = air()
    save(on_levels(variables(q, u, v), LEVELS), "era5/levels.nc")
    save(dataset([0, 6], tcwv=(FIELD, noise(4, 30, 9, STEPS))), "era5/single.nc")
    got = np.array(read("era5", channels="TMQ IVT").fields)
    same(got[:, 0], noise(4, 30, 9, STEPS))
    close(got[:, 1], np.hypot(east, north))


def test_one_level_is_no_column():
    q = np.full((STEPS, 1, len(LAT), len(LON)), 0.01)
    refused(save(on_levels(variables(q, q, q), [850]), "one.nc"), "no variable matches the channel TMQ", channels="TMQ")


run_tests(globals())
