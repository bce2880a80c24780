# NOT YET RUN: a starting point for the full ClimateNet set (about 400 samples of 768 x 1152, both classes).
# The values are judgement, not measurement. For a global batch of about 4:
#
#   sbatch --ntasks 4 slurm/train.sh --config slurm/recipes/climatenet-full.yaml \
#       --datadir climatenet/train --output runs/climatenet
#
# Then score runs/climatenet/best.h5 on climatenet/test, once.
preset: deep
channels: [TMQ, U850, V850, PSL, abs_latitude]
split-mode: chronological
periodic: yes
use-batchnorm: yes
dropout: 0.1
augment: [roll, mirror]
loss: jaccard
optimizer: Adam
lr: 1e-3
lr-schedule: cosine
lr-warmup: 200
average-weights: 0.99
average-every: 4
epochs: 60
cache: yes
