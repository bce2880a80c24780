#!/bin/bash
# --network cgnet trains from nothing, resumes, evaluates and predicts.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

ok climseg-data synth --output scenes --samples 6 --grid 64 48
run=(climseg-train --network cgnet --backend cpu --datadir-train scenes --datadir-validation scenes --lr 1e-2 --loss jaccard
    --optimizer Adam --epochs 3 --images 0)
ok_ranks 2 "${run[@]}" --output whole
expect_stdout '^Channels: TMQ U850 V850 PSL$'
expect_stdout '^Network: cgnet, 494232 parameters$'
expect_number "$(last_metric whole train_loss)" '<' "$(metric whole train_loss | head -n 1)"
ok_ranks 2 "${run[@]}" --output parts --steps 4
ok_ranks 2 "${run[@]}" --output parts
expect_same_run whole parts
ok_ranks 2 climseg-train --config whole/params.yaml --output again
expect_same_run whole again

ok climseg-eval --model whole/model.h5 --datadir scenes --json whole.json
expect_near "$(jq .mean_iou whole.json)" "$(last_metric whole validation_iou)" 1e-4
ok_ranks 2 climseg-predict --model whole/model.h5 --datadir scenes --output masks --spatial-partitions 2
ok climseg-eval --predictions masks --datadir scenes --json bands.json
expect_near "$(jq .mean_iou bands.json)" "$(jq .mean_iou whole.json)" 1e-3
ok climseg-predict --model whole/model.h5 --datadir scenes --output tiles --tile 48 48 --overlap 8
expect_stderr 'warning: .*tiles cannot give the whole'

run "${run[@]}" --output none --stem 16
expect_error 2 'cgnet' '--stem'
run "${run[@]}" --output none --stats scenes/stats.h5
expect_error 2 '--stats' 'mean and deviation'

need_python h5py numpy
"$PYTHON" - <<'END'
import glob, h5py, numpy as np
fields = np.stack([h5py.File(path)["climate/data"][[0, 1, 2, 7]] for path in glob.glob("scenes/data-*.h5")]).astype(float)
low, high = (h5py.File("whole/model.h5")["normalization"][name][...] for name in ("min", "max"))
np.testing.assert_allclose(low, fields.mean(axis=(0, 2, 3)), rtol=1e-5, atol=1e-6)
np.testing.assert_allclose(high - low, fields.std(axis=(0, 2, 3)), rtol=1e-4)
END
