#!/bin/bash
# --init-weights alone goes on from a model, with the skill that it had.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

ok climseg-data synth --output scenes --samples 6 --grid 48 64
ok climseg-data synth --output other --samples 4 --grid 48 64 --seed 1
ok climseg-data synth --output coarse --samples 4 --grid 25 32 --seed 1
first=(climseg-train --backend cpu --datadir-train scenes --channels TMQ PSL --lr 1e-2 --optimizer Adam --loss ce --epochs 4)
ok "${first[@]}" --stem 4 --growth 4 --blocks 1 2 --periodic --use-batchnorm --dropout 0.1 --output tiramisu
ok "${first[@]}" --network cgnet --output cgnet

# tune OUTPUT MODEL OPTION...
tune() {
    ok climseg-train --backend cpu --datadir-train other --datadir-validation other --images 0 --loss ce --epochs 1 \
        --output "$1" --init-weights "$2" "${@:3}"
}

probabilities() {
    ok climseg-predict --model "$1/model.h5" --datadir other --output "$1-masks" --probabilities
}

# Added channels, in any order, change no probability. The frozen statistics are what a step at rate 0 would move.
need_python h5py numpy
for network in tiramisu cgnet; do
    tune "$network-more" "$network/model.h5" --channels U850 msl T500 TMQ --lr 0 --freeze '*/mean'
    expect_stdout '^Normalization: from the initial model, and for added channels from the training samples'
    probabilities "$network"
    probabilities "$network-more"
    "$PYTHON" - "$network" <<'END'
import glob, sys, h5py, numpy as np
old, new = (np.stack([h5py.File(path)["probability"][...] for path in sorted(glob.glob(f"{sys.argv[1]}{end}/*.nc"))])
            for end in ("-masks", "-more-masks"))
assert np.ptp(old) > 0.2 and np.abs(new - old).max() < 1e-4, np.abs(new - old).max()
END
done

tune tuned tiramisu/model.h5 --epochs 2
expect_stdout '^Tensors taken: ([0-9]+) of \1$'
expect_stdout '^Channels: TMQ PSL$'
expect_in_file tuned/params.yaml '^periodic: (yes|true)'
expect_in_file tuned/params.yaml '^dropout: 0.1$'
ok climseg-train --config tuned/params.yaml --output repeated
expect_same_run tuned repeated
cp tiramisu/model.h5 passing.h5
tune resumed passing.h5 --epochs 2 --steps 3
rm passing.h5
tune resumed passing.h5 --epochs 2
expect_same_run tuned resumed

# Coarser data is brought to the model's spacing, also in bands.
coarse=(climseg-train --backend cpu --datadir-train coarse --init-weights tiramisu/model.h5 --optimizer SGD --lr 0.1 --steps 2)
ok "${coarse[@]}" --output regridded
expect_stdout '^Regridding: 25 x 32 to 48 x 64$'
ok_ranks 2 "${coarse[@]}" --output bands --spatial-partitions 2
expect_close_weights regridded bands
ok climseg-model info regridded/model.h5
expect_stdout '^Spacing: 3.82979 x 5.625 degrees$'
ok "${coarse[@]}" --output regridded --steps 3
expect_stdout '^Start: resuming'
run "${coarse[@]}" --output regridded --steps 4 --spacing 0 0
expect_error 1 'spacing was 48 x 64 and is now that of the samples'
ok "${coarse[@]}" --output kept --spacing 0 0
expect_stdout '^Grid: 25 x 32$'

for optimizer in LARC-Momentum LAMB RMSProp; do
    tune "$optimizer" tiramisu/model.h5 --freeze stem 'down*' --optimizer "$optimizer" --weight-decay 0.1 --lr 1e-2
    expect_stdout '^Frozen: [1-9][0-9]* parameters$'
    "$PYTHON" - "$optimizer" <<'END'
import sys, h5py, numpy as np
old, new = (h5py.File(f"{name}/model.h5")["weights"] for name in ("tiramisu", sys.argv[1]))
for name in ("stem/weight", "stem/mean", "down0/layer0/gamma", "down0/transition/var", "down0/transition/weight"):
    assert np.array_equal(old[name], new[name]), name
for name in ("bottleneck/layer0/weight", "bottleneck/layer0/mean", "head/bias"):
    assert not np.array_equal(old[name], new[name]), name
END
done

refused=(climseg-train --datadir-train other --output none --init-weights tiramisu/model.h5)
run_ranks 2 "${refused[@]}" --freeze ste
expect_error 2 "--freeze: 'ste' matches no layer"
run "${refused[@]}" --freeze '*'
expect_error 2 'nothing would learn'
run "${refused[@]}" --network custom
expect_error 2 'imported model'
run climseg-train --datadir-train other --output none --normalize model
expect_error 2 '--normalize model' '--init-weights'

# Options that give a size keep the preset for the rest, as they always have.
tune other-size tiramisu/model.h5 --stem 4 --blocks 1 2 --channels TMQ PSL
expect_stdout '^Growth rate: 16$'
expect_stdout '^Normalization: from the training samples$'
expect_stderr "warning: .*only 1 of this network's 8 filters"
