#!/bin/bash
# The README's first example finds the two real cyclones of 5 August 2018, and none on a day without any.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
need_shared data/gfs

# cyclones DATE: leaves the tracks in DATE/tracks.csv.
cyclones() {
    ok climseg-predict --model "$SHARED/data/models/ncar-4field" --datadir "$SHARED/data/gfs/gfs-$1.nc" --output "masks-$1" --png
    expect_stdout '^Regridding: 361 x 720 to 768 x 1152'
    expect_not_in_file "$STDERR" .
    ok climseg-events --datadir "masks-$1" --output "$1"
}

# nearest LAT LON: the degrees of arc to the nearest cyclone.
nearest() {
    awk -F, -v lat="$1" -v lon="$2" 'NR > 1 && $2 == 1 {
        print sqrt(($4 - lat) ^ 2 + (($5 - lon) * cos(lat / 57.29578)) ^ 2) }' 2018080506/tracks.csv | sort -g | head -n 1
}

cyclones 2018080506
expect_stdout '^TC: 3 events'
expect_number "$(nearest 24.0 147.4)" '<' 2.5 # Shanshan, from JTWC
expect_number "$(nearest 14.3 224.8)" '<' 2.5 # Hector, from HURDAT2
cyclones 2016103109
expect_not_in_file "$STDOUT" '^TC: '
expect_stdout '^AR: [1-9][0-9]* events'

sanitized && exit
ok climseg-eval --model "$SHARED/data/models/ncar-tmq" --datadir "$SHARED/data/climatenet/validation" --json scores.json
jq --exit-status '.iou[2] - 0.318 | fabs < 0.005' scores.json
