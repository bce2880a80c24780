#!/bin/bash
# The 3-D U-Net tells apart blobs that differ only in the way they move, and the 2-D one cannot.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/unet3d/common.sh
. "$CLIMSEG_SOURCE/tests/unet3d/common.sh"

series moving

# scores NETWORK: sets $east and $west to the IoUs of the two classes.
scores() {
    ok climseg-train --network "$1" --channels TMQ --stem 8 --blocks 1 1 --periodic --dropout 0 --loss ce --images 0 \
        --optimizer Adam --lr 5e-3 --batch 2 --epochs 5 --datadir-train train --datadir-validation validation --output "$1"
    ok climseg-eval --model "$1/best.h5" --datadir validation --split all
    read -r east west < <(awk '$1 == "TC" || $1 == "AR" { print $2 }' "$STDOUT" | head -n 2 | xargs)
    echo "$1: $east eastward, $west westward"
}

scores unet3d
expect_number "$east" '>' 0.8
expect_number "$west" '>' 0.8
# Guessing gives a mean of about 1/3.
scores unet
expect_number "$east" '<' "0.8 - $west"
