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

# One number a node, from a list of Slurm's such as 64(x3),32.
expand_counts() {
    tr , '\n' <<<"$1" | awk -F '[(x)]+' '{ for (i = 0; i < (NF > 1 ? $2 : 1); i++) print $1 }'
}

# count_gpus UNEVEN ASKED: one number a node. Where the GPUs may lie unevenly, only the nodes themselves tell
# how. Otherwise what was asked for counts, since --exclusive gives more.
count_gpus() {
    local nodes=$SLURM_JOB_NUM_NODES asked=$2
    if [[ $1 ]] && ((nodes > 1)); then
        srun --mpi=none --label --nodes="$nodes" --ntasks="$nodes" --ntasks-per-node=1 --cpus-per-task=1 \
            printenv SLURM_GPUS_ON_NODE | sort -n | awk '{ print $2 }'
    else
        [[ $asked && $asked != *,* ]] || asked=${SLURM_GPUS_ON_NODE:-0}
        expand_counts "${asked##*:}(x$nodes)"
    fi
}

# Sets job_ranks, job_node_ranks and job_node_gpus (by node) and job_resources. The ranks are the tasks that
# sbatch was asked for; else one a GPU; else two a node.
job_share_out() {
    local all_gpus=${SLURM_GPUS:-} tasks_a_gpu=${SLURM_NTASKS_PER_GPU:-} asked=${SLURM_CPUS_PER_TASK:-}
    local node_gpus=${SLURM_GPUS_PER_NODE:-} uneven=$all_gpus$tasks_a_gpu${SLURM_GPUS_PER_TASK:-}${SLURM_GPUS_PER_SOCKET:-}
    # srun would ask for all this again in each step, which binds GPUs to tasks and contradicts the flags
    # below. Without it a step gets all the GPUs of its nodes.
    unset SLURM_{GPUS,GPUS_PER_{NODE,SOCKET,TASK},CPUS_PER_{GPU,TASK},NTASKS_PER_{GPU,NODE,TRES},TRES_{PER_TASK,BIND}}
    local cpus gpus tasks node ranks each=1000000
    mapfile -t cpus < <(expand_counts "$SLURM_JOB_CPUS_PER_NODE")
    mapfile -t tasks < <(expand_counts "$SLURM_TASKS_PER_NODE")
    mapfile -t gpus < <(count_gpus "$uneven" "${node_gpus:-$all_gpus}")
    ((${#gpus[@]} == ${#cpus[@]})) || job_fail "cannot count the GPUs of each node; use --gpus-per-node"
    job_ranks=0 job_node_ranks=() job_node_gpus=("${gpus[@]}")
    for node in "${!cpus[@]}"; do
        if [[ ${SLURM_NTASKS:-} && ! $tasks_a_gpu && $SLURM_NTASKS != "${all_gpus##*:}" ]]; then
            ranks=${tasks[node]}
        elif ((gpus[node] > 0)); then
            ranks=$((gpus[node] * ${tasks_a_gpu:-1}))
        else
            ranks=$((cpus[node] >= 2 * ${asked:-1} ? 2 : 1))
        fi
        job_node_ranks+=("$ranks")
        job_ranks=$((job_ranks + ranks))
        each=$((cpus[node] / ranks < each ? cpus[node] / ranks : each))
    done
    local advice="add --cpus-per-gpu=8"
    [[ ! $asked ]] || advice="ask for --cpus-per-gpu=$asked in place of --cpus-per-task"
    if ((gpus[0] > 0 && each < ${asked:-2})); then
        echo "$SLURM_JOB_NAME: warning: a rank has only $((each > 0 ? each : 1)) CPU(s) to feed its GPU; $advice" >&2
    fi
    each=$((each > ${asked:-each} ? ${asked:-each} : each))
    job_resources=(--cpus-per-task="$each")
    ((each > 0)) || job_resources=(--cpus-per-task=1 --overcommit)
    # The GPUs that come with --exclusive reach a step only if it asks for them.
    [[ $uneven$node_gpus ]] || ((gpus[0] == 0)) || job_resources+=(--gres="gpu:${gpus[0]}")
}

# job_place RANKS: lays out the first so many ranks for job_run, and sets job_nodes to the nodes that they take.
job_place() {
    local left=$1 names here hosts=() even=true used_gpus=0
    mapfile -t names < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
    for ((job_nodes = 0; left > 0; job_nodes++)); do
        here=$((job_node_ranks[job_nodes] < left ? job_node_ranks[job_nodes] : left))
        used_gpus=$((used_gpus + job_node_gpus[job_nodes]))
        ((here == job_node_ranks[0] || here == $1)) || even=false
        for ((left -= here; here > 0; here--)); do
            hosts+=("${names[job_nodes]}")
        done
    done
    job_layout=(--ntasks="$1" --nodes="$job_nodes" "${job_resources[@]}")
    if $even; then
        job_layout+=(--ntasks-per-node=$(($1 / job_nodes)) --relative=0)
    else
        job_layout+=(--distribution=arbitrary --nodelist="$(IFS=, && echo "${hosts[*]}")")
    fi
    # A step on some of the nodes would ask for the whole job's --gpus.
    ((used_gpus == 0 || job_nodes == SLURM_JOB_NUM_NODES)) || job_layout+=(--gpus="$used_gpus")
    # NCCL fails between ranks that each see only their own GPU.
    ((${SLURM_GPUS_ON_NODE:-0} == 0)) || job_layout+=(--gpu-bind=none)
}

# job_choose_mpi WORD...: srun's plugin for the climseg program among the words. Without the right one, srun
# starts the ranks as jobs of their own.
job_choose_mpi() {
    local word default
    default=$(scontrol show config | awk '$1 == "MpiDefault" { print $3 }')
    for word; do
        [[ ${word##*/} == climseg-* && -x $word && $(ldd "$word" 2>&1) == *libopen-pal* ]] || continue
        [[ $default != pmix* ]] || return 0
        [[ $(srun --mpi=list 2>&1) == *pmix* ]] ||
            job_fail "${word##*/} was built with Open MPI, which needs srun --mpi=pmix, and this Slurm has no such" \
                "plugin; build with MPICH, or start the program with mpiexec --bind-to none"
        export SLURM_MPI_TYPE=pmix
        return
    done
    [[ $default != none && $default != '(null)' ]] || export SLURM_MPI_TYPE=pmi2
}

# job_run [SRUN-FLAG...] PROGRAM ARGUMENT...: runs it on all ranks.
job_run() {
    local site_flags
    read -ra site_flags <<<"${CLIMSEG_SRUN_FLAGS:-}"
    [[ ${SLURM_MPI_TYPE:-} || ${site_flags[*]} == *--mpi* ]] || job_choose_mpi "$@"
    # Killing the others at the first exit would turn their status 75 into a failure. So a rank that dies
    # ends the job after --wait seconds.
    srun --export=ALL --kill-on-bad-exit=0 --wait=30 "${job_layout[@]}" "${site_flags[@]}" "$@"
}

# job_run_until_done PROGRAM ARGUMENT...: the same, and requeues the job if the program has stopped early.
job_run_until_done() {
    # scancel sends SIGTERM to this shell too, which must outlive the ranks' last checkpoint.
    local cancelled=false status=0
    trap 'cancelled=true' TERM
    trap : USR1
    job_run "$@" || status=$?

    if ((status == 75)) && ! $cancelled && [[ $(squeue --noheader --format=%T --jobs="$job_id") == RUNNING ]]; then
        if ((${SLURM_RESTART_COUNT:-0} < ${CLIMSEG_MAX_REQUEUES:-100})); then
            echo "Stopped with a checkpoint; requeueing job $job_id"
            scontrol requeue "$job_id" || echo "Slurm refused; submit the same command to go on" >&2
        else
            echo "Stopped with a checkpoint, and CLIMSEG_MAX_REQUEUES is reached; submit the same command to go on"
        fi
    fi
    return "$status"
}

# To Slurm's commands, the plain id of an array's last task means the whole array.
job_id=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
job_share_out
job_place "$job_ranks"
