recipesdir = $(pkgdatadir)/slurm/recipes
dist_recipes_DATA = slurm/recipes/climatenet-full.yaml slurm/recipes/climatenet-tmq.yaml slurm/recipes/deepcam.yaml \
	slurm/recipes/deepcam-mlperf.yaml
dist_recipes_SCRIPTS = slurm/recipes/committee.sh slurm/recipes/measure.sh
