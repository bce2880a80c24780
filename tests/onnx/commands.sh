#!/bin/bash
# climseg-model convert, and ONNX files in the programs that take a model.
# shellcheck source=tests/onnx/common.sh
. "$CLIMSEG_SOURCE/tests/onnx/common.sh"

ok climseg-data synth --output data --samples 6 --grid 21 30
train=(climseg-train --backend cpu --datadir-train data --datadir-validation data --images 0 --epochs 1)
ok "${train[@]}" --preset small --stem 4 --growth 4 --blocks 1 1 --channels TMQ PSL --periodic --use-batchnorm --output run

identity() {
    ok climseg-model info "$1"
    grep -E '^(Identity|Parameters|Wraps|Grid|Spacing|  )' "$STDOUT"
}

# There and back, every weight is in its place.
ok climseg-model convert run/model.h5 out/any.onnx
ok_ranks 2 climseg-model convert out/any.onnx back.h5
expect_equal "$(identity back.h5)" "$(identity run/model.h5)"
ok climseg-eval --model run/model.h5 --datadir data --json own.json
cp out/any.onnx without-extension
ok_ranks 2 climseg-eval --model without-extension --datadir data --json onnx.json
expect_equal "$(jq -c .iou onnx.json)" "$(jq -c .iou own.json)"

# It replaces only what it has written.
ok climseg-model convert run/model.h5 back.h5
cp run/model.h5 trained.h5
run climseg-model convert back.h5 trained.h5
expect_error 1 'trained.h5 was not written by climseg-model convert' '--overwrite'
cmp trained.h5 run/model.h5
run climseg-model convert back.h5 ./back.h5
expect_error 1 'is the model itself'
ok climseg-model convert back.h5 trained.h5 --overwrite
run climseg-model convert back.h5 model.pt
expect_error 2 'model.pt' '.h5 or .onnx'
run climseg-model convert back.h5 other.onnx --channels TMQ
expect_error 2 '--channels has 1 names' 'reads 2'
expect_no_file model.pt other.onnx

with_onnx exported out/any.onnx run/model.h5 9 13
expect_stdout '^fields 1 2 latitude longitude$'
expect_stdout "^channels: \['TMQ', 'PSL'\]$"
expect_stdout "^units: \['[^']+', 'Pa'\]$"
expect_stdout "^classes: \['background', 'TC', 'AR'\]$"
expect_stdout '^grid_spacing: \[[0-9.]+, 12.0\]$'
ok climseg-model convert run/model.h5 out/any.onnx --grid 33 47
with_onnx exported out/any.onnx run/model.h5 33 47
expect_stdout '^fields 1 2 33 47$'
expect_stdout '^logits 1 3 33 47$'

# Without metadata, --channels names the inputs.
with_onnx unnamed
for command in "climseg-model convert unnamed.onnx named.h5" "climseg-eval --model unnamed.onnx --datadir data" \
    "climseg-predict --model unnamed.onnx --datadir data --output masks" "${train[*]} --init-weights unnamed.onnx --output tuned"; do
    read -ra words <<<"$command"
    run "${words[@]}"
    expect_error 2 'unnamed.onnx does not say what its 2 inputs are' '--channels'
    ok "${words[@]}" --channels TMQ PSL
    expect_not_in_file "$STDERR" warning
done
ok climseg-model info named.h5
expect_stdout '^  PSL \[Pa\]: mean 101000, deviation 1400$'
ok climseg-eval --model named.h5 --datadir data --json named.json
ok climseg-eval --predictions masks --datadir data --json masks.json
expect_equal "$(jq -c .iou masks.json)" "$(jq -c .iou named.json)"
run climseg-model convert named.h5 unnamed.onnx
expect_error 1 'unnamed.onnx was not written by climseg-model convert'

# Training starts from the imported weights, and moves them.
distance=$("$CLIMSEG_BUILD/tests/train/model_distance" named.h5 tuned/model.h5)
expect_number "$distance" '>' 0
expect_number "$distance" '<' 0.1
