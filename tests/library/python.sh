#!/bin/bash
# The Python package, installed by pip, gives climseg-predict's masks beside a process's own libraries.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/library/models.sh
. "$CLIMSEG_SOURCE/tests/library/models.sh"
! sanitized || skip "Python cannot load a library that was built with AddressSanitizer"
ok climseg-train --network unet3d --window 3 --stem 4 --blocks 1 1 --channels TMQ V850 --steps 1 --datadir train.nc --images 0 --output windowed
cp -r "$CLIMSEG_SOURCE/api/python" source
chmod -R u+w source
need_python pip setuptools wheel
ok "$PYTHON" -m pip install --no-deps --no-build-isolation --no-index --target site ./source
expect_file site/climseg/_model.py
[[ -f site/climseg/py.typed ]] || fail "the package is not marked as typed"
export PYTHONPATH=$SCRATCH/site:$PYTHONPATH

need_python xarray netCDF4 h5py
# conda-forge's libraries need a later C++ runtime than Debian's Python loads.
[[ $(ldd "$CLIMSEG_BUILD/libclimseg.so.1") =~ libstdc\+\+[.so0-9]*\ =\>\ (/usr)?/lib || $PYTHON != /usr/bin/* ]] || PYTHON=
[[ $PYTHON${CLIMSEG_ARCHIVE_TOOLS:-} ]] || skip "there is no Python from conda-forge"
# The last two have an HDF5 and an OpenMP of their own.
for other in ${PYTHON:+"$PYTHON"} ${CLIMSEG_ARCHIVE_TOOLS:+"$CLIMSEG_ARCHIVE_TOOLS/bin/python"} ${CLIMSEG_TORCH_PYTHON:+"$CLIMSEG_TORCH_PYTHON"}; do
    ok "$other" "$CLIMSEG_SOURCE/tests/library/with_python.py"
    cat "$STDOUT"
done
