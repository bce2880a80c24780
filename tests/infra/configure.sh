#!/bin/bash
# configure names every missing library at once, with its package.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
[[ ! -f $CLIMSEG_SOURCE/config.status ]] || skip "a source tree that is configured in place cannot be configured again"

run "$CLIMSEG_SOURCE/configure" --without-cuda --with-dnnl="$SCRATCH" --with-yaml=/no/such/prefix
expect_status 1
expect_stderr '^  oneDNN: install libdnnl-dev, or give its prefix with --with-dnnl=DIR$'
expect_stderr 'apt-get install.* libdnnl-dev.* libyaml-dev'
# The system's libraries must not come before those of a given prefix.
expect_in_file config.log "^DEPENDENCY_LIBS='.*-lhdf5"
expect_not_in_file config.log "^DEPENDENCY_LIBS=.*-L/usr/lib(64|/[^/ ]*-linux-gnu)? "

# Debian's HDF5 for MPICH, beside an Open MPI.
other=/usr/lib/$(uname -m)-linux-gnu/hdf5/mpich
if on_open_mpi && [[ -d $other ]]; then
    run "$CLIMSEG_SOURCE/configure" --without-cuda MPICC="$MPICC" --with-hdf5="$other"
    expect_status 1
    expect_stderr 'this parallel HDF5 was built for another MPI: a program would load both'
fi

# Run paths lead to libraries outside the system's.
ok env -i "$CLIMSEG_BUILD/climseg-train" --version
