#!/bin/bash
# The number of ranks does not change the result.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

run=("${LINEAR[@]}" --epochs 2 --augment roll mirror --noise 0.05)

# Seven samples leave two ranks idle in each epoch's last step, and one has nothing to validate.
ok climseg-train "${run[@]}" --batch 3 --output one
ok_ranks 3 climseg-train "${run[@]}" --output three
expect_close_weights one three
for column in train_loss validation_loss validation_iou; do
    expect_near "$(last_metric three $column)" "$(last_metric one $column)" 1e-3
done
expect_equal "$(metric three step | xargs)" "3 6"

ok climseg-train "${run[@]}" --accumulate 3 --read-threads 3 --cache --output accumulated
expect_close_weights one accumulated

# These show that the comparison can fail, and that each setting has an effect.
for other in '--batch 2' '--dropout 0' '--augment roll' '--augment mirror' '--noise 0' '--crop 16 20' '--warp 2 3' \
    '--ripple 1' '--shear 3' '--gain 0.3'; do
    rm -rf other
    # shellcheck disable=SC2086 # an option and its values
    ok climseg-train "${run[@]}" --batch 3 $other --output other
    expect_other_weights one other
done

# The same with the default loss and optimiser.
ok climseg-train "${TINY[@]}" --epochs 2 --batch 3 --output adam_one
ok_ranks 3 climseg-train "${TINY[@]}" --epochs 2 --output adam_three
expect_close_weights adam_one adam_three

can_feign_nodes || skip "the rest needs several nodes, which only MPICH can feign"

# Two nodes with five and two files of their own: every sample counts once, and the range is that of all.
mkdir node0 node1 all
files=(data/*.h5)
cp "${files[@]:0:5}" node0
cp "${files[@]:5:2}" node1
cp "${files[@]:0:7}" all
still=("${NET[@]}" --lr 0 --dropout 0 --epochs 1)
on_node=(climseg-train "${still[@]}" --fs local --output local --datadir-train)
MPIR_CVAR_ODD_EVEN_CLIQUES=1 ok_ranks 1 "${on_node[@]}" node0 : -n 1 "${on_node[@]}" node1
expect_stdout '^Num training samples: 7$'
expect_equal "$(metric local step)" 5
ok climseg-train "${still[@]}" --datadir-train all --output global
cmp <(metric local train_iou) <(metric global train_iou)
expect_near "$(metric local train_loss)" "$(metric global train_loss)" 1e-8
expect_no_file global/best.h5
