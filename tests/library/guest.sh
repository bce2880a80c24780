#!/bin/bash
# The library as a guest in a process: it changes nothing there, prints nothing, and refuses wrong calls.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/library/models.sh
. "$CLIMSEG_SOURCE/tests/library/models.sh"

mkdir locales
localedef --inputfile=de_DE --charmap=ISO-8859-1 locales/de_DE || echo "There is no locale with a decimal comma."
unset "${!HDF5_@}"
LOCPATH=$SCRATCH/locales ok host cpu a/model.h5 b/model.h5 damaged.h5
expect_equal "$(cat "$STDOUT" "$STDERR" | grep -Ev '^\[|^$|SKIPPED TEST' || true)" ""
ok arguments a/model.h5
expect_equal "$(cat "$STDOUT" "$STDERR" | grep -v '^\[' || true)" ""
ok_ranks 3 bands a/model.h5

ok nm --dynamic --defined-only --format=just-symbols "$CLIMSEG_BUILD/libclimseg.so.1"
expect_stdout '^climseg_open'
expect_equal "$(grep -Ev '^(climseg_|CLIMSEG_1$)' "$STDOUT" || true)" ""
