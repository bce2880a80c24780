#!/bin/bash
# Measures the reader on files in the page cache: climseg-train --disable-training beside an h5py and NumPy
# loader on the same cores, and the start-up with 60,000 files. Takes about a minute and 3 GB under TMPDIR.
#
#     PYTHON=python3 bench/reader.sh [BUILD_DIR] [throughput|startup]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
PATH=$(cd "${1:-build}" && pwd):$PATH
part=${2:-all}
cores=$(nproc)
epochs=8
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Samples a second over all epochs but the first.
climseg_rate() {
    rm -rf output
    climseg-train --disable-training --epochs $epochs --read-threads "$cores" "$@" |
        awk '/^COMPLETED: reading/ && $5 > 1 { samples += $9; seconds += $(NF - 1) } END { printf "%.1f", samples / seconds }'
}

throughput() {
    local layout channels ours theirs cached
    echo "768 x 1152 x 16 float32, $cores cores, samples a second"
    printf '%-16s %8s %8s %8s %6s %13s\n' layout channels climseg h5py ratio 'with --cache'
    for layout in single deepcam; do
        mpiexec -n "$cores" climseg-data synth "$layout" --layout "$layout" --grid 768 1152 --samples 24 >/dev/null
        climseg-data stats "$layout" >/dev/null
        for channels in '0 1 2 10' "$(seq -s ' ' 0 15)"; do
            read -ra channels <<<"$channels"
            local options=(--datadir-train "$layout" --datadir-validation "$layout" --channels "${channels[@]}")
            ours=$(climseg_rate "${options[@]}")
            cached=$(climseg_rate "${options[@]}" --cache)
            theirs=$("${PYTHON:-python3}" "$here/reader_peer.py" "$layout" --workers "$cores" --epochs $epochs \
                --channels "${channels[@]}")
            printf '%-16s %8d %8s %8s %6.2f %13s\n' "channels $([[ $layout == single ]] && echo first || echo last)" \
                ${#channels[@]} "$ours" "$theirs" "$(awk "BEGIN { print $ours / $theirs }")" "$cached"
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
