#!/bin/bash
# Every writing command gets over kills, a second job, a full disk and a file-size limit; see disturbances.py.
# KILLS (30) and LIMITS (2 of each kind a command) ask for more of them, and SEED for others.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
need_python json

kinds=(kills second_job)
! can_limit_file_size || kinds+=(size_limit)
disturb=("$PYTHON" "$CLIMSEG_SOURCE/tests/infra/disturbances.py")
if unshare --map-root-user --mount mount -t tmpfs tmpfs "$SCRATCH" 2>/dev/null; then
    unshare --map-root-user --mount "${disturb[@]}" "${kinds[@]}" full_disk
else
    "${disturb[@]}" "${kinds[@]}"
    skip "all else has passed, but a full disk needs a mount namespace, which this system refuses"
fi
