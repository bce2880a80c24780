#!/bin/bash
# ONNX's other spellings of a layer give ONNX Runtime's probabilities, and what cannot be read is refused by name.
# shellcheck source=tests/onnx/common.sh
. "$CLIMSEG_SOURCE/tests/onnx/common.sh"

with_onnx spellings "$CLIMSEG_SOURCE"/tests/onnx/fuzz_onnx.seeds/*-dynamo-*
with_onnx bad_models
head -c 300 plain.onnx >short.onnx
: >empty.onnx
truncate -s 3G large.onnx

ok climseg-model info plain.onnx
ok climseg-model info apart.onnx
expect_stdout '^Parameters: 84$'

refused() {
    TIMEOUT=30 run climseg-model info "$1.onnx"
    expect_error 1 "$1.onnx: .*$2"
}
refused operator 'node the_y \(Erf\): climseg has no operator Erf'
refused domain 'no operator com.example.Relu'
refused attribute 'the_y \(Relu\).*attribute gain'
refused root 'the_y \(Sqrt\).*only for shapes and constants'
refused reflect 'the_y \(Pad\).*reflect'
refused cubic 'the_y \(Resize\).*cubic'
refused map 'the_y \(Mul\).*none for each pixel'
refused rows 'the_y \(Mul\).*pairs channels with rows'
refused smaller 'its output.*as many rows and columns'
refused filter 'the_y \(Conv\).*shape of k'
refused diverged 'k has values that are not finite'
refused circle 'reads y, which no earlier node gives'
refused volume 'its input must be \(1, channels, rows, columns\)'
refused old 'operator set is 9.*11 or more'
refused names 'metadata "channels"'
refused classes 'metadata "classes"'
refused range 'the_r \(Range\).*over 33554432 constant values'
refused swollen 'makes 256[0-9]{6} parameters of'
refused inner/escapes "only files in the model's own folder"
refused deep 'node deep \(If\): climseg has no operator If'
refused many 'far more parts'
refused short 'cut short'
refused empty 'not an ONNX model'
refused large 'over 2 GiB'
truncate -s 10 apart.data
refused apart 'apart.data: it is cut short'
rm apart.data
refused apart 'apart.data, which is missing'
