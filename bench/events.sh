#!/bin/bash
# Times climseg-events on one core beside another build of it, on 400 masks of 361 x 576, and checks that both
# find the same events. It needs nccopy, and 6 GB under TMPDIR while it makes the masks.
#
#     bench/events.sh OTHER_BUILD_DIR [BUILD_DIR]
set -euo pipefail

# shellcheck source=bench/spread.sh
. "$(dirname "$0")/spread.sh"
other=$(realpath "${1:?name the build to compare with}") own=$(realpath "${2:-build}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$own/climseg-data" synth scenes --samples 400 --grid 361 576 --layout netcdf --steps-per-file 400 >/dev/null
nccopy -V time,lat,lon,LABELS -d 1 -c time/1,lat/361,lon/576 scenes/*.nc series.mask.nc
rm -r scenes

# seconds BUILD OUTPUT
seconds() {
    local TIMEFORMAT=%R
    { time taskset --cpu-list 0 "$1/climseg-events" --datadir series.mask.nc --output "$2" --min-pixels 250 --min-steps 5 >/dev/null; } 2>&1
}

for ((round = 0; round < ${ROUNDS:-7}; round++)); do
    echo "$(seconds "$other" other) $(seconds "$own" own)"
done >rounds.txt
cmp other/tracks.csv own/tracks.csv
cmp <(ncdump other/event_ids.nc | grep -v :method) <(ncdump own/event_ids.nc | grep -v :method)
echo "$(($(wc -l <own/events.csv) - 1)) events, the same from both"
echo "seconds, the other build: $(spread rounds.txt 1)"
echo "seconds, this build:      $(spread rounds.txt 2)"
echo "speed-up:                 $(spread rounds.txt 1 2)"
