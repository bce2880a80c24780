# shellcheck shell=bash
# What the tests of climseg-eval, climseg-predict and climseg-events share.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/eval/training.sh
. "$CLIMSEG_SOURCE/tests/eval/training.sh"
