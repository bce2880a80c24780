# NOT YET RUN: a starting point for the MLPerf DeepCAM set (CAM5, 16 channels of 768 x 1152, labels from
# threshold rules). The values are judgement, not measurement, and this is not the benchmark's network. For a
# global batch of about 64, after `climseg-data stats` has put a stats.h5 beside the training data:
#
#   sbatch --ntasks 64 slurm/train.sh --config slurm/recipes/deepcam.yaml \
#       --datadir-train deepcam/train --datadir-validation deepcam/validation --output runs/deepcam
#
# The benchmark's accuracy is what climseg-eval calls the per-sample mean.
preset: wide
periodic: yes
use-batchnorm: yes
dropout: 0
augment: [roll]
loss: weighted
frequencies: auto
class-weights: inverse-sqrt
optimizer: LAMB
lr: 2e-3
weight-decay: 0.01
lr-schedule: cosine
lr-warmup: 400
epochs: 10
read-threads: 4
chkpt-every-minutes: 30
