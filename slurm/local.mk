slurmdir = $(pkgdatadir)/slurm
dist_slurm_SCRIPTS = slurm/train.sh slurm/data.sh slurm/eval.sh slurm/predict.sh slurm/profile.sh slurm/scaling.sh
dist_slurm_DATA = slurm/climseg-job.sh

# A job script that was copied elsewhere finds its library on the PATH.
dist_bin_SCRIPTS = slurm/climseg-job.sh
