# shellcheck shell=bash
# Ten small scenes in data/, and in $TINY the options of a network that trains on them in milliseconds.
ok climseg-data synth --output data --samples 10 --grid 16 24
# shellcheck disable=SC2034 # for the tests that source this
TINY=(--backend cpu --preset small --stem 4 --growth 4 --blocks 1 1 --lr 1e-3)
