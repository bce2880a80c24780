#!/bin/bash
# The installed examples, built as their first lines say, give climseg-predict's masks on 3 ranks.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/library/models.sh
. "$CLIMSEG_SOURCE/tests/library/models.sh"
need_command pkg-config "${MPICC/mpicc/mpifort}"
prefix=$SCRATCH/installed
ok env -u MAKEFLAGS make -C "$CLIMSEG_BUILD" install prefix="$prefix"
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
read -ra flags <<<"$CLIMSEG_CFLAGS -Wall -Werror"
read -ra c_flags < <(pkg-config --cflags --libs climseg netcdf)
read -ra libraries < <(pkg-config --libs climseg)
examples=$prefix/share/doc/climseg/examples

ok "$MPICC" "${flags[@]}" -std=c99 -pedantic "$examples/in_situ.c" "${c_flags[@]}" -o in_c
ok "${MPICC/mpicc/mpifort}" "${flags[@]}" -std=f2008 "$(pkg-config --variable=fortran_module climseg)" \
    "$examples/in_situ.f90" "${libraries[@]}" -o in_fortran
ok readelf --dynamic in_c
expect_stdout 'NEEDED.*\[libclimseg\.so\.1\]'
# The first header needs no MPI, and serves C++.
ok g++ -fsyntax-only -Wall -Werror -x c++ "$prefix/include/climseg.h"

"$PYTHON" - <<'END'
import numpy as np
from scenes import read

lon, lat, *fields = (read("weather.nc", name) for name in ("lon", "lat", "TMQ", "V850"))
with open("weather.bin", "wb") as file:
    for part in (np.int32(fields[0].shape[::-1]), lon, lat, np.stack(fields, axis=1)):
        part.tofile(file)
END
for model in a b; do
    ok climseg-predict --model $model/model.h5 --datadir weather.nc --output $model/masks
    ok_ranks 3 ./in_c $model/model.h5 weather.nc $model/c.bin
    ok_ranks 3 ./in_fortran $model/model.h5 weather.bin $model/fortran.bin
    expect_stdout '^climseg: '
done
"$PYTHON" - <<'END'
import numpy as np
from scenes import read

for model in "ab":
    expected = read(f"{model}/masks/weather.mask.nc", "LABELS")
    assert model == "b" or len(np.unique(expected)) == 3
    for language in ("c", "fortran"):
        assert np.array_equal(np.fromfile(f"{model}/{language}.bin", np.int8), expected.ravel()), (model, language)
END

run_ranks 3 ./in_fortran damaged.h5 weather.bin masks.bin
expect_status 1
expect_stderr '^in_situ: damaged.h5'
