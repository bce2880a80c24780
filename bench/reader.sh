#!/bin/bash
# Measures the reader on files in the page cache: climseg-train --disable-training beside an h5py and NumPy
# loader on the same cores, and the start-up with 60,000 files. The first takes some minutes, and 2 GB under TMPDIR.
#
#     PYTHON=python3 bench/reader.sh [BUILD_DIR] [throughput|startup]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=bench/spread.sh
. "$here/spread.sh"
PATH=$(cd "${1:-build}" && pwd):$PATH
part=${2:-all}
cores=$(nproc)
epochs=6
rounds=${ROUNDS:-5}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Samples a second over all epochs but the first.
climseg_rate() {
    rm -rf output
    climseg-train --disable-training --epochs $epochs --read-threads "$cores" "$@" |
        awk '/^COMPLETED: reading/ && $5 > 1 { samples += $9; seconds += $(NF - 1) } END { printf "%.1f\n", samples / seconds }'
}

# With the allocator setting that spares NumPy its page faults.
peer_rate() {
    MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=68719476736 "${PYTHON:-python3}" "$here/reader_peer.py" "$@" \
        --workers "$cores" --epochs $epochs
}

print_row() {
    printf '%-8s %8s %23s %23s %23s %23s\n' "$@"
}

throughput() {
    local layout list channels options own cached plain tuned
    local -A axes=([single]='(C,H,W)' [deepcam]='(H,W,C)')
    echo "768 x 1152 x 16 float32, $cores cores: median (range) of $rounds rounds"
    print_row stored channels 'samples a second' 'with --cache' 'against plain h5py' 'against tuned h5py'
    for layout in single deepcam; do
        mpiexec -n "$cores" climseg-data synth "$layout" --layout "$layout" --grid 768 1152 --samples 24 >/dev/null
        climseg-data stats "$layout" >/dev/null
        for list in '0 1 2 10' "$(seq -s ' ' 0 15)"; do
            read -ra channels <<<"$list"
            options=(--datadir-train "$layout" --datadir-validation "$layout" --channels "${channels[@]}")
            for _ in $(seq "$rounds"); do
                own=$(climseg_rate "${options[@]}")
                tuned=$(peer_rate tuned "$layout" --channels "${channels[@]}")
                plain=$(peer_rate plain "$layout" --channels "${channels[@]}")
                cached=$(climseg_rate "${options[@]}" --cache)
                echo "$own $cached $plain $tuned"
            done >rates
            print_row "${axes[$layout]}" "${#channels[@]}" "$(spread rates 1)" "$(spread rates 2)" \
                "$(spread rates 1 3)" "$(spread rates 1 4)"
        done
        rm -r "$layout"
    done
}

seconds_to_first_step() {
    local TIMEFORMAT=%R
    rm -rf output
    { time mpiexec -n "$1" climseg-train --datadir many --disable-training --steps 1 --frequencies auto >/dev/null; } 2>&1
}

startup() {
    climseg-data synth one --grid 8 12 --samples 1 >/dev/null
    mkdir many
    "${PYTHON:-python3}" - <<'END'
import pathlib

sample = next(pathlib.Path("one").iterdir()).read_bytes()
for number in range(60000):
    pathlib.Path(f"many/data-{number:05d}.h5").write_bytes(sample)
END
    mpiexec -n "$cores" climseg-data stats many >/dev/null
    echo "60,000 files with a stats.h5, seconds from launch to exit after one step:" \
        "$(seconds_to_first_step 1) on 1 rank, $(seconds_to_first_step 2) on 2"
}

[[ $part == startup ]] || throughput
[[ $part == throughput ]] || startup
