# shellcheck shell=bash
# What the tests of climseg-eval, climseg-predict and climseg-events share.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/eval/training.sh
. "$CLIMSEG_SOURCE/tests/eval/training.sh"

# peak_kib COMMAND...: prints its peak memory. A small parent, since a child's peak starts from what its parent held.
peak_kib() {
    "$PYTHON" -S -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$@"
}
