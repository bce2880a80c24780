#!/bin/bash
# Trains a small network on synthetic scenes on two ranks, and scores it on other scenes. Everything that it makes
# goes to the given folder, or to quickstart/. The programs come from the PATH, and so does mpiexec unless MPIEXEC
# names it.
set -euo pipefail
folder=$(realpath -m "${1:-quickstart}")

on_two_ranks() {
    "${MPIEXEC:-mpiexec}" -n 2 "$(command -v "$1" || echo "$1")" "${@:2}"
}

# Open MPI would refuse root, and leave each rank one core.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 PRTE_MCA_hwloc_default_binding_policy=none

# The ranks cannot see the terminal behind mpiexec.
[[ ! -t 1 ]] || export CLIMSEG_PROGRESS=${CLIMSEG_PROGRESS:-1}

# Only a folder that this script made is cleared.
if [[ -f $folder/.quickstart ]]; then
    rm -rf "$folder"/{scenes,run,report}
elif [[ -d $folder && $(ls -A "$folder") ]]; then
    echo "$0: $folder has other files in it; name a new folder" >&2
    exit 1
fi
mkdir -p "$folder"
touch "$folder/.quickstart"

# Each seed is other weather.
on_two_ranks climseg-data synth "$folder/scenes/train" --samples 400 --seed 1 --dtype float16
on_two_ranks climseg-data synth "$folder/scenes/validation" --samples 20 --seed 2 --dtype float16
on_two_ranks climseg-data synth "$folder/scenes/test" --samples 100 --seed 3 --dtype float16

on_two_ranks climseg-train --backend cpu --output "$folder/run" \
    --datadir-train "$folder/scenes/train" --datadir-validation "$folder/scenes/validation" \
    --preset small --blocks 1 2 2 --periodic --dropout 0 --augment roll mirror --loss ce-dice \
    --optimizer Adam --lr 2e-3 --lr-warmup 20 --lr-schedule cosine --epochs 3 --log-every 100

echo
echo "Scores on 100 scenes that the network has not seen:"
on_two_ranks climseg-eval --backend cpu --model "$folder/run/model.h5" --datadir "$folder/scenes/test" \
    --json "$folder/iou.json" --report "$folder/report"

cat <<DONE

Pictures: $folder/run/test_combined_*.png
Report:   $folder/report/index.html
Programs: $(dirname "$(command -v climseg-train)")/climseg-*
DONE
