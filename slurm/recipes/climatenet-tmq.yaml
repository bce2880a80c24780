# Atmospheric rivers from water vapour alone, for a few dozen ClimateNet samples of 256 x 384.
# For the best skill, let committee.sh train it several times, and average the models. doc/evaluation.md has
# the measured skill of both, which measure.sh repeats.
preset: small
channels: [TMQ, abs_latitude]
periodic: yes
use-batchnorm: yes
dropout: 0
augment: [roll, mirror]
warp: [20, 24] # grid points: about 14 degrees of latitude and 22 of longitude
gain: 0.2
frequencies: [0.75, 0.25, 0.25]
optimizer: Adam
lr: 4e-3
lr-schedule: cosine
lr-warmup: 30
epochs: 120
cache: yes
