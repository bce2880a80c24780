#!/bin/bash
# Installs what is missing, builds in build/, and runs first-run.sh in the given folder, or in quickstart/.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

use_libraries build
echo "Building in $TREE/build"
build "$TREE/build"
MPIEXEC=$(sed -n 's/^MPIEXEC = //p' "$TREE/build/Makefile") PATH=$TREE/build:$PATH \
    "$TREE/scripts/first-run.sh" "${1:-$TREE/quickstart}"
