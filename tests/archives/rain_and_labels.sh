#!/bin/bash
# shellcheck source=tests/archives/common.sh
. "$CLIMSEG_SOURCE/tests/archives/common.sh"

run_python rain_and_labels
