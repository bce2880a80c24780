#!/bin/bash
# The kernels' source and the step's schedule, run on the host, give the reference's numbers.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"

ok test_steps
# Here a kernel that leaves its buffer, or reads what nothing wrote, cannot land in another's values.
CLIMSEG_SEPARATE_BUFFERS=1 ok test_steps 'random*'
CLIMSEG_SEPARATE_BUFFERS=1 ok test_steps '*bfloat16'
CLIMSEG_SEPARATE_BUFFERS=1 ok test_steps 'fused*'
