#!/bin/bash
# How busy the real programs keep a simulated device: the tests' stand-in, paced to take a set time a pass.
# Then, on the CPU, a sample of a whole prediction job against the bare network. The samples have 4 channels
# of 768 x 1152 and come from the page cache. It needs nccopy and jq, and 3 GB under TMPDIR.
#
#     make -C build check TESTS= && bench/feeding.sh [BUILD_DIR]
set -euo pipefail

# shellcheck source=bench/spread.sh
. "$(dirname "$0")/spread.sh"
build=$(realpath "${1:-build}")
PATH=$build:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

readonly STEPS_A_FILE=16 SAMPLES=1024 CHANNELS=(TMQ U850 V850 PSL)
slim=(--stem 8 --blocks 1 2 --growth 8 --channels "${CHANNELS[@]}")

# link_folder NAME SAMPLES FILE...: a long series whose files are the given ones, over and over.
link_folder() {
    local name=$1 count=$(($2 / ${STEPS:-$STEPS_A_FILE})) files=("${@:3}")
    mkdir "$name"
    for ((file = 0; file < count; file++)); do
        ln -s "$work/${files[file % ${#files[@]}]}" "$name/$(printf %04d "$file").nc"
    done
}

# scenes NAME HEIGHT WIDTH STEPS_A_FILE NCCOPY_FLAG...: makes the folder NAME.
scenes() {
    climseg-data synth scenes --samples $STEPS_A_FILE --grid "$2" "$3" --layout netcdf --steps-per-file "$4" >/dev/null
    for file in scenes/*.nc; do
        nccopy -V "lat,lon,LABELS$(printf ,%s "${CHANNELS[@]}")" "${@:5}" "$file" "$1-${file##*/}"
    done
    rm -r scenes
    STEPS=$4 link_folder "$1" $SAMPLES "$1"-*.nc
}

scenes plain 768 1152 $STEPS_A_FILE -k nc4 -d 0
scenes single 768 1152 1 -k nc4 -d 0
scenes deflated 768 1152 $STEPS_A_FILE -k nc4 -d 1 -s -c time/1,lat/768,lon/1152
scenes coarse 361 720 $STEPS_A_FILE -k nc4 -d 0
link_folder few 32 plain-*.nc
link_folder more 160 plain-*.nc
climseg-train "${slim[@]}" --backend cpu --datadir few --steps 20 --images 0 --output slim >/dev/null
climseg-train --channels "${CHANNELS[@]}" --backend cpu --datadir few --steps 1 --images 0 --output deep >/dev/null

climseg-data stats few --output stats.h5 >/dev/null

mkdir standin
for name in libcuda.so.1 libcudnn.so.9; do
    ln -s "$build/tests/gpu/standin/libcuda.so.1" "standin/$name"
done

# seconds COMMAND...: from the program's start to its exit.
seconds() {
    local TIMEFORMAT=%R
    rm -rf out
    { time "$@" >log.txt 2>&1; } 2>&1 || { cat log.txt >&2 && return 1; }
}

# busy TITLE MILLISECONDS COMMAND...
busy() {
    [[ $1 =~ ${ONLY:-.} ]] || return 0
    for ((round = 0; round < ${ROUNDS:-5}; round++)); do
        whole=$(LD_LIBRARY_PATH=$work/standin STANDIN_PACE_MS=$2 seconds "${@:3}" --backend cuda)
        awk -v whole="$whole" '/^stand-in: / { print 100 * $(NF - 1), whole }' log.txt
    done >rounds.txt
    printf '%-44s %s\n' "$1" "$(spread rounds.txt 1 2)"
}

echo "Simulated: the percentage of a whole job of $SAMPLES samples for which the device is busy"
predict=(climseg-predict --model deep/model.h5 --output out) evaluate=(climseg-eval --model deep/model.h5)
train=(climseg-train --channels "${CHANNELS[@]}" --epochs 1 --augment roll mirror --stats stats.h5 --output out)
busy "predict, 10 ms" 10 "${predict[@]}" --datadir plain
busy "predict, 10 ms, 0.5 degree grid" 10 "${predict[@]}" --datadir coarse
busy "predict, 10 ms, a file for each step" 10 "${predict[@]}" --datadir single
busy "predict, 10 ms, deflated" 10 "${predict[@]}" --datadir deflated
busy "predict, 10 ms, --probabilities" 10 "${predict[@]}" --datadir plain --probabilities
busy "eval, 10 ms" 10 "${evaluate[@]}" --datadir plain
busy "eval, 10 ms, 0.5 degree grid" 10 "${evaluate[@]}" --datadir coarse
busy "eval, 10 ms, deflated" 10 "${evaluate[@]}" --datadir deflated
busy "train, 20 ms" 20 "${train[@]}" --datadir plain
busy "train, 20 ms, deflated" 20 "${train[@]}" --datadir deflated

[[ CPU =~ ${ONLY:-.} ]] || exit 0
for ((round = 0; round < ${ROUNDS:-5}; round++)); do
    climseg-train "${slim[@]}" --backend cpu --benchmark --steps 30 --json bare.json >/dev/null
    whole=$(seconds climseg-predict --backend cpu --model slim/model.h5 --datadir more --output out)
    jq --raw-output "\"\\($whole / 160) \\(.predict.latency_mean_s)\"" bare.json
done >rounds.txt
echo "Measured on the CPU, with ${slim[*]:0:7}"
echo "seconds a sample of a whole job of 160: $(spread rounds.txt 1)"
echo "seconds a sample of the bare network:   $(spread rounds.txt 2)"
echo "their ratio:                            $(spread rounds.txt 1 2)"
