#!/bin/bash
# TensorBoard's own reader finds every epoch once, also after a run went back to an older checkpoint.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
need_python tensorboard
# shellcheck source=tests/infra/tiny_run.sh
. "$CLIMSEG_SOURCE/tests/infra/tiny_run.sh"
train=(climseg-train "${TINY[@]}" --datadir data --output out --chkpt-every 1)

ok "${train[@]}" --epochs 4
# As if the run had been killed in mid-write, two epochs after its last checkpoint.
checkpoints=(out/checkpoint/*.h5)
rm "${checkpoints[@]: -2}"
truncate --size=-5 out/tensorboard/events.*

ok "${train[@]}" --epochs 5
ok "$PYTHON" "$CLIMSEG_SOURCE/tests/infra/tensorboard_events.py" out 5
