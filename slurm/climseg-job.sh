# shellcheck shell=bash
# What the job scripts share: finding the programs, laying out the ranks, and starting them.

job_fail() {
    echo "${SLURM_JOB_NAME:-climseg}: error: $*" >&2
    exit 2
}

# job_program NAME: prints its path. It looks in CLIMSEG_BIN, then in the build or installation that this
# file belongs to, then on the PATH.
job_program() {
    local here folder folders
    here=$(dirname "${BASH_SOURCE[0]}")
    folders=("$here/../build" "$here/.." "$here/../../../bin")
    [[ $here == */slurm ]] || folders=("$here")
    if [[ ${CLIMSEG_BIN:-} ]]; then
        [[ -x $CLIMSEG_BIN/$1 ]] || job_fail "CLIMSEG_BIN=$CLIMSEG_BIN has no $1; name the programs' folder"
        folders=("$CLIMSEG_BIN")
    fi
    for folder in "${folders[@]}"; do
        if [[ -x $folder/$1 ]]; then
            realpath "$folder/$1"
            return
        fi
    done
    command -v "$1" || job_fail "cannot find $1; put it on the PATH, or set CLIMSEG_BIN to its folder"
}

# job_option NAME ARGUMENT...: prints the last value that the arguments give to --NAME.
job_option() {
    local name=$1 value='' typed
    shift
    while (($#)); do
        typed=${1%%=*}
        if [[ ${typed//_/-} == "--$name" ]]; then
            if [[ $1 == *=* ]]; then value=${1#*=}; else value=${2:-}; fi
        fi
        shift
    done
    printf '%s\n' "$value"
}

# The numbers in one of Slurm's lists, such as 64(x3),32, in ascending order.
sorted_counts() {
    tr , '\n' <<<"$1" | cut -d'(' -f1 | sort -n
}

# Sets job_ranks, job_ranks_per_node, job_cpus_per_rank and the srun flags job_layout. The ranks are the
# tasks that sbatch was asked for; else one a GPU; else two a node.
job_lay_out() {
    local cpus gpus=${SLURM_GPUS_ON_NODE:-0} all_gpus=${SLURM_GPUS:-} nodes=$SLURM_JOB_NUM_NODES
    cpus=$(sorted_counts "$SLURM_JOB_CPUS_PER_NODE" | head -n 1)
    job_layout=()
    if [[ ${SLURM_NTASKS:-} ]]; then
        job_ranks=$SLURM_NTASKS
        job_ranks_per_node=$(sorted_counts "$SLURM_TASKS_PER_NODE" | tail -n 1)
    elif [[ $all_gpus && ${all_gpus##*:} != $((gpus * nodes)) ]]; then
        job_fail "--gpus=$all_gpus may lie unevenly on $nodes nodes; use --gpus-per-node, or add --ntasks-per-gpu=1"
    else
        job_ranks_per_node=$gpus
        ((gpus > 0)) || job_ranks_per_node=$((cpus >= 2 * ${SLURM_CPUS_PER_TASK:-1} ? 2 : 1))
        job_ranks=$((job_ranks_per_node * nodes))
        job_layout=(--ntasks="$job_ranks" --ntasks-per-node="$job_ranks_per_node")
    fi
    job_cpus_per_rank=${SLURM_CPUS_PER_TASK:-$((cpus / job_ranks_per_node))}
    ((job_cpus_per_rank > 0)) || job_cpus_per_rank=1
    # Since Slurm 22.05 srun does not take this from sbatch.
    job_layout+=(--cpus-per-task="$job_cpus_per_rank")
    if [[ ! ${SLURM_NTASKS:-} ]] && ((job_cpus_per_rank * job_ranks_per_node > cpus)); then
        echo "$SLURM_JOB_NAME: warning: $job_ranks_per_node ranks share $cpus CPUs; add --cpus-per-gpu=8" >&2
        job_layout=(--ntasks="$job_ranks" --ntasks-per-node="$job_ranks_per_node" --cpus-per-task=1 --overcommit)
    fi
}

# job_run [SRUN-FLAG...] PROGRAM ARGUMENT...: runs it on all ranks.
job_run() {
    local site_flags
    read -ra site_flags <<<"${CLIMSEG_SRUN_FLAGS:-}"
    # Where the site has no default, srun would start MPICH's ranks as jobs of their own.
    if [[ ! ${SLURM_MPI_TYPE:-} && $(scontrol show config) =~ MpiDefault\ *=\ (none|\(null\)) ]]; then
        export SLURM_MPI_TYPE=pmi2
    fi
    # Killing the others at the first exit would turn their status 75 into a failure. So a rank that dies
    # ends the job after --wait seconds.
    srun --export=ALL --kill-on-bad-exit=0 --wait=30 "${job_layout[@]}" "${site_flags[@]}" "$@"
}

job_lay_out
