# shellcheck shell=bash
# What the shell tests share. A test starts with
#
#     # shellcheck source=tests/lib/testing.sh
#     . "$CLIMSEG_SOURCE/tests/lib/testing.sh"
#
# and is then in an empty scratch folder, with the built programs on its PATH. Any failing command fails it.
# Run one test with `make check TESTS=tests/infra/options.sh`; KEEP=1 keeps its folder.
set -Eeuo pipefail
trap 'echo "FAIL: ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR

# shellcheck source=scripts/open-mpi.sh
. "$CLIMSEG_SOURCE/scripts/open-mpi.sh"
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1}
SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/climseg-test.XXXXXX")
cd "$SCRATCH"
export XDG_CACHE_HOME=$SCRATCH/.cache

# Files with the last run's output.
STDOUT=$SCRATCH/.stdout
STDERR=$SCRATCH/.stderr
touch "$STDOUT" "$STDERR"
status=0
last_command=

# at_exit FUNCTION: runs it when the test ends, in whatever way.
exit_actions=()
at_exit() {
    exit_actions=("$1" "${exit_actions[@]}")
}

leave_scratch() {
    local action
    for action in "${exit_actions[@]}"; do
        "$action" || true
    done
    cd /
    if [[ ${KEEP:-} ]]; then
        echo "kept $SCRATCH"
    else
        chmod -R u+rwX "$SCRATCH"
        rm -rf "$SCRATCH"
    fi
}
trap leave_scratch EXIT

skip() {
    echo "SKIP: $*"
    exit 77
}

fail() {
    {
        echo "FAIL: ${BASH_SOURCE[-1]##*/}:${BASH_LINENO[-2]}: $*"
        echo "--- last run (status $status): $last_command"
        tail -n 60 "$STDOUT"
        echo "--- its stderr:"
        tail -n 60 "$STDERR"
    } >&2
    exit 1
}

# run COMMAND...: sets $status and fills $STDOUT and $STDERR. A hang (TIMEOUT seconds) or a sanitizer's
# report fails the test, whatever status was expected.
run() {
    last_command=$*
    echo "+ $*" >&2
    status=0
    timeout --kill-after=10 "${TIMEOUT:-240}" "$@" >"$STDOUT" 2>"$STDERR" </dev/null || status=$?
    [[ $status != 124 ]] || fail "timed out"
    # Open MPI's notice of a status other than 0 cannot be turned off.
    [[ $status == 0 ]] || sed -i -E '/^-{74}$/,/^-{74}$/d; s/^\x00+//' "$STDERR"
    if grep -Eq 'ERROR: [A-Za-z]*Sanitizer|: runtime error: ' "$STDERR"; then
        fail "a sanitizer reported an error"
    fi
}

# run_ranks N COMMAND...: the same on N MPI ranks. For a background job, use "$MPIEXEC" -n N.
run_ranks() {
    run "$MPIEXEC" -n "$@"
}

# Both run, and expect status 0.
ok() {
    run "$@"
    expect_status 0
}

ok_ranks() {
    run_ranks "$@"
    expect_status 0
}

expect_status() {
    [[ $status == "$1" ]] || fail "expected status $1, got $status"
}

# Patterns are extended regular expressions.
expect_in_file() {
    grep -Eq -- "$2" "$1" || fail "no line of $1 matches: $2"
}

expect_not_in_file() {
    [[ -f $1 ]] || fail "$1 is missing"
    if grep -Eq -- "$2" "$1"; then
        fail "a line of $1 matches: $2"
    fi
}

expect_stdout() {
    expect_in_file "$STDOUT" "$1"
}

expect_stderr() {
    expect_in_file "$STDERR" "$1"
}

# expect_error STATUS PATTERN...: the run ended with that status and, warnings aside, with one line on
# stderr, which matches every pattern.
expect_error() {
    expect_status "$1"
    shift
    grep -v ': warning: ' "$STDERR" >"$SCRATCH/.error" || true
    [[ $(wc -l <"$SCRATCH/.error") == 1 ]] || fail "expected one line on stderr"
    local pattern
    for pattern in ': error: ' "$@"; do
        grep -Eq -- "$pattern" "$SCRATCH/.error" || fail "the error does not match: $pattern"
    done
}

expect_file() {
    local path
    for path; do
        [[ -s $path ]] || fail "$path is missing or empty"
    done
}

expect_no_file() {
    local path
    for path; do
        [[ ! -e $path ]] || fail "$path exists"
    done
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

# expect_number VALUE OPERATOR BOUND, as in `expect_number "$iou" '>=' 0.6`. NaN and non-numbers fail.
expect_number() {
    [[ $1 =~ ^[-+]?[0-9.]+([eE][-+]?[0-9]+)?$ ]] || fail "'$1' is not a finite number"
    awk "BEGIN { exit !(($1) $2 ($3)) }" || fail "expected $1 $2 $3"
}

# wait_until COMMAND...: polls until it succeeds, for at most TIMEOUT seconds.
wait_until() {
    local deadline=$((SECONDS + ${TIMEOUT:-240}))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.05
    done
}

need_command() {
    local name
    for name; do
        command -v "$name" >/dev/null || skip "$name is not installed"
    done
}

# need_shared PATH: sets $SHARED to the folder of real data beside the source tree (or CLIMSEG_SHARED), which
# must hold PATH.
need_shared() {
    SHARED=${CLIMSEG_SHARED:-$CLIMSEG_SOURCE/../shared}
    [[ -e $SHARED/$1 ]] || skip "the real data ($SHARED/$1) is absent"
}

# need_python MODULE...: sets $PYTHON to an interpreter that has them all; CLIMSEG_PYTHON is tried first.
need_python() {
    local finds='import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))'
    export PYTHONDONTWRITEBYTECODE=1
    for PYTHON in ${CLIMSEG_PYTHON:+"$CLIMSEG_PYTHON"} /usr/bin/python3 python3 \
        ${CLIMSEG_ARCHIVE_TOOLS:+"$CLIMSEG_ARCHIVE_TOOLS/bin/python"}; do
        if "$PYTHON" -c "$finds" "$@" 2>/dev/null; then
            return
        fi
    done
    skip "no Python with $* was found"
}

# True in a build with AddressSanitizer, which cannot start under `ulimit -v`.
sanitized() {
    [[ $CLIMSEG_CFLAGS == *-fsanitize=*address* ]]
}

on_open_mpi() {
    [[ $("$MPIEXEC" --version 2>&1) == *open-mpi.org* ]]
}

# MPICH 5 cannot start under a small limit on the size of files.
can_limit_file_size() {
    [[ $(prlimit --fsize=16384 climseg-data info absent.h5 2>&1) == *'error: absent.h5'* ]] ||
        ! echo "This MPI leaves out the part on a limit to the size of files."
}

# Only MPICH can take the ranks of one machine for several nodes.
can_feign_nodes() {
    ! on_open_mpi || ! echo "Open MPI leaves out the part on several nodes."
}
