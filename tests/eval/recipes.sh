#!/bin/bash
# The trainer takes every recipe, and the script that measures one runs from the folds to its last line.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
recipes=$CLIMSEG_SOURCE/slurm/recipes

for recipe in "$recipes"/*.yaml; do
    ok climseg-train --config "$recipe" --dry-run
done

ok climseg-data synth --output data/train --samples 24 --grid 17 24 --layout netcdf
ok climseg-data synth --output data/validation --samples 2 --grid 17 24 --layout netcdf --seed 1
SEEDS='0 1' ok "$recipes/measure.sh" validation data runs --epochs 2 --blocks 1 1 --warp 2 3
mean=$(jq -s 'map(.iou[2]) | add / 2' runs/seed-{0,1}/scores.json)
expect_stdout "^mean AR IoU of 2 runs: $(printf %.4f "$mean")$"

FOLDS=2 ok "$recipes/measure.sh" folds data runs --epochs 1 --blocks 1 1 --warp 2 3
expect_equal "$(jq -sc 'map([.samples, .dates])' runs/fold-{0,1}/scores.json)" '[[16,2],[8,1]]'
expect_equal "$(find runs/fold-0/sets/train -name '*.nc' | wc -l)" 8
