# NOT YET RUN on the real data: MLPerf HPC DeepCAM's network, loss, optimiser and schedule, at the benchmark's
# reference point for a global batch of 128. doc/deeplab.md has those of larger batches.
#
#   sbatch --ntasks 16 slurm/train.sh --config slurm/recipes/deepcam-mlperf.yaml --stats All-Hist/stats.h5 \
#       --datadir-train All-Hist/train --datadir-validation All-Hist/validation \
#       --output runs/deepcam --mlperf-log runs/deepcam/mlperf.log
network: deeplab
batch: 8
seed: 333
loss: weighted
frequencies: [0.986267818390377, 0.0004578708870701058, 0.01327431072255291]
class-weights: deepcam
optimizer: LAMB
clip-norm: 1
weight-decay: 0.01
decay-vectors: yes
lr: 0.00155
lr-schedule: cosine
lr-decay-steps: 9000
# The whole batches among 121,266 samples: the benchmark drops the rest.
steps-per-epoch: 947
epochs: 30
watch-iou: per-sample
target-iou: 0.82
# A checkpoint takes 680 MB.
chkpt-keep: 2
images: 0
