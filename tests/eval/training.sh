# shellcheck shell=bash
# Scenes and a small model, for tests of prediction. Source it after testing.sh.
export PYTHONPATH=$CLIMSEG_SOURCE/tests/eval

# train_tiny OUTPUT OPTION...: a network of a few steps' training, whose masks have all the classes.
train_tiny() {
    ok climseg-train --stem 8 --growth 8 --blocks 1 1 1 --channels TMQ V850 --epochs 6 --lr 1e-2 \
        --optimizer Adam --loss ce --dropout 0 --chkpt-every 0 --images 0 --output "$@"
}
