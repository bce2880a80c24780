# Atmospheric rivers from water vapour alone, for a few dozen ClimateNet samples of 256 x 384.
# doc/evaluation.md has its measured skill, which measure.sh repeats.
preset: small
channels: [TMQ, abs_latitude]
periodic: yes
dropout: 0
augment: [roll, mirror]
frequencies: [0.75, 0.25, 0.25]
optimizer: Adam
lr: 2e-3
lr-schedule: cosine
lr-warmup: 30
epochs: 40
cache: yes
