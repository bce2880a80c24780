# shellcheck shell=bash
# What the scaling benchmarks share. CLIMSEG_BIN is the programs' folder (build/), MPIEXEC the launcher.
set -euo pipefail

MPIEXEC=${MPIEXEC:-$(command -v mpiexec.mpich || echo mpiexec)}
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT

# Later arguments override these.
# shellcheck disable=SC2034 # for the scripts that source this
BENCHMARK=("${CLIMSEG_BIN:-$(dirname "$0")/../build}/climseg-train" --benchmark --backend cpu --preset deep
    --grid 384 576 --warmup-steps 1 --steps 6 --json "$WORK/result.json" "$@")

# figure FILTER: of the last run.
figure() {
    jq "$1" "$WORK/result.json"
}

describe_run() {
    echo "$(figure .parameters) parameters, grid $(figure '.grid[0]') x $(figure '.grid[1]')," \
        "$(sed -n 's/^model name[[:space:]]*: //p' /proc/cpuinfo | head -n 1)"
}
