#!/bin/bash
# The published weights give the peer's logits on a real file, and statistics that do not fit them are refused.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/models/common.sh
. "$CLIMSEG_SOURCE/tests/models/common.sh"
need_shared data/models

models=$SHARED/data/models
mkdir mismatched
cp "$models/climatenet/weights.pth" mismatched
cp "$models/climatenet/config-mismatched.json" mismatched/config.json
run climseg-predict --model mismatched --datadir "$SHARED/data/gfs" --output none
expect_error 1 'statistics in config.json do not fit these weights' 'TMQ would have varied by 0.82'
expect_no_file none

ok climseg-model info "$models/ncar-4field"
expect_stdout '^Parameters: 494232$'
! sanitized || skip "the full grid is too slow under the sanitizers"
with_pytorch published "$SHARED/data/gfs/gfs-2018080506.nc" "$models"/{ncar-4field,ncar-tmq,climatenet}

# A two-class river model gives rivers, and never cyclones, in every later program.
with_pytorch cut-to-rivers "$models/ncar-tmq"
sample=$(find "$SHARED/data/climatenet/validation" -name '*.nc' | sort | head -n 1)
ok climseg-predict --model rivers --datadir "$sample" --output masks
ok climseg-eval --predictions masks --datadir "$sample" --json scores.json
jq --exit-status '.iou[1] == null and .iou[2] > 0.2' scores.json
ok climseg-events --datadir masks --output storms --min-pixels 1 --min-steps 1
expect_not_in_file "$STDOUT" '^TC: '
expect_stdout '^AR: [1-9][0-9]* events'
