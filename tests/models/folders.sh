#!/bin/bash
# ClimateNet folders, as PyTorch and people save them, give the peer's logits or one error that names the cause.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/models/common.sh
. "$CLIMSEG_SOURCE/tests/models/common.sh"

with_pytorch formats

refused() {
    run climseg-model info "$1"
    expect_error 1 "$@"
}
refused code 'weights.pth' 'posix.mkdir'
expect_no_file made-by-pickle
refused module 'torch.nn.modules.linear.Linear' 'state_dict'
refused protocol4 'pickle operation FRAME'
refused lacking 'lacks the tensor level3.7.F_sur.conv.weight'
refused surplus 'level3.20.conv1x1.conv.weight is no part'
refused shape 'level2_0.F_glo.fc.0.weight has another shape'
refused nan 'b1.bn.bias .* not finite'
refused two-outputs '2 classes' '3 labels'
mkdir empty
refused empty 'no weights.pth'

for format in zip legacy; do
    cp -r "$format" "cut-$format"
    truncate --size=-5000 "cut-$format/weights.pth"
    refused "cut-$format" 'damaged or cut short'
done
cp -r zip flipped
printf 'bad' | dd of=flipped/weights.pth bs=1 seek=$(($(grep -abo 'data/0' zip/weights.pth | head -n 1 | cut -d: -f1) + 500)) \
    conv=notrunc status=none
refused flipped 'level1_0.conv.weight is damaged'
cp -r zip pointer
echo 'version https://git-lfs.github.com/spec/v1' >pointer/weights.pth
refused pointer 'Git LFS'

cp -r zip edited
edit() {
    jq "$1" zip/config.json >edited/config.json
    shift
    refused edited "$@"
}
edit 'del(.fields)' 'config.json' '"fields"'
edit '.fields.PSL.std = 0' 'PSL' 'std'
edit '.fields.PSL.mean = "high"' 'PSL' 'mean'
edit '.fields.PSL = {mean: 1008, std: 14}' 'statistics in config.json do not fit' 'PSL'
edit '.fields.U850 = {mean: 0, std: 8}' '2 inputs' '3 fields'
edit '.labels[2] = "TC"' 'label 3'
edit '.labels[0] = "Front"' 'Background'
edit '.architecture = "unet"' 'architecture'
sed 's/"labels"/\n"labels",/' zip/config.json >edited/config.json
refused edited 'line 2 is not JSON'
rm edited/config.json
refused edited 'config.json: No such file'

ok climseg-model info zip
expect_stdout '^  TMQ \[kg/m2\]: mean 19, deviation 16$'
expect_stdout '^Spacing: 0.234681 x 0.3125 degrees$'
cp "$STDOUT" clean
{ printf '\357\273\277' && jq . zip/config.json | sed 's/$/\r/'; } >edited/config.json
for same in edited legacy/ zip/weights.pth; do
    ok climseg-model info "$same"
    cmp clean "$STDOUT"
done

# An error ends every rank.
ok climseg-data synth --output data --samples 2 --grid 40 56
run_ranks 2 climseg-predict --model code --datadir data --output none
expect_error 1 'posix.mkdir'
run_ranks 2 climseg-train --init-weights code --datadir data --output none
expect_error 1 'posix.mkdir'
