#!/bin/bash
# A private, real Slurm cluster on this machine's loopback, for trying the job scripts and for the tests.
# It needs Debian's slurmctld, slurmd, slurm-client and munge, and leaves a system-wide Slurm alone.
#
#     export SLURM_CONF=$(scripts/local-slurm.sh start /tmp/cluster)
#     sbatch --wait slurm/train.sh ...
#     scripts/local-slurm.sh stop /tmp/cluster
#
# NODES (1), CPUS (this machine's) and GPUS (0) say what each node claims to have. The GPUs are empty files,
# good only for seeing how Slurm hands them out.
set -euo pipefail
PATH=$PATH:/usr/sbin

# Below the range from which the kernel hands out ports.
free_ports() {
    local count=$1 first port
    while true; do
        first=$((10000 + RANDOM % 20000))
        for ((port = first; port < first + count; port++)); do
            if grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6; then
                continue 2
            fi
        done
        echo "$first"
        return
    done
}

write_configuration() {
    local port gres='' node gpu
    port=$(free_ports $((NODES + 1)))
    cat <<CONF
ClusterName=local
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$port
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$folder/munge.socket,cred_expire=30
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool-%n
TmpFS=$folder/spool-%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd-%n.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=60
ReturnToService=2
MailProg=/bin/true
GresTypes=gpu
CONF
    ((GPUS == 0)) || gres=Gres=gpu:$GPUS
    for ((node = 1; node <= NODES; node++)); do
        echo "NodeName=node$node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=$((port + node))" \
            "CPUs=$CPUS $gres"
    done
    echo "PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP"
    for ((gpu = 0; gpu < GPUS; gpu++)); do
        touch "$folder/gpu$gpu"
        echo "Name=gpu File=$folder/gpu$gpu"
    done >"$folder/gres.conf"
}

all_idle() {
    [[ $(sinfo --noheader --Node --format=%t 2>/dev/null | grep -cx idle) == "$NODES" ]]
}

start() {
    mkdir -p "$folder/state"
    write_configuration >"$SLURM_CONF"
    (umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
    munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
        --pid-file="$folder/munged.pid" --log-file="$folder/munged.log" --seed-file="$folder/munged.seed"
    slurmctld -c
    local node deadline=$((SECONDS + 120))
    for ((node = 1; node <= NODES; node++)); do
        mkdir -p "$folder/spool-node$node"
        slurmd -N "node$node"
    done
    until all_idle; do
        if ((SECONDS > deadline)); then
            echo "$0: Slurm did not come up:" >&2
            tail -n 20 "$folder"/*.log >&2
            stop
            exit 1
        fi
        sleep 0.2
    done
}

# Only a process that still has this cluster in its environment is ours.
is_ours() {
    grep -qszxF "SLURM_CONF=$SLURM_CONF" "/proc/$1/environ"
}

stop() {
    local deadline=$((SECONDS + 40)) file pid
    if [[ -s $folder/slurmctld.pid ]] && is_ours "$(<"$folder/slurmctld.pid")"; then
        scancel --partition=main || true
        while [[ $(squeue --noheader) ]] && ((SECONDS < deadline)); do
            sleep 0.2
        done
    fi
    for file in "$folder"/slurm*.pid "$folder/munged.pid"; do
        pid=$(cat "$file" 2>/dev/null) || continue
        is_ours "$pid" || continue
        kill "$pid"
        while is_ours "$pid" && ((SECONDS < deadline + 20)); do
            sleep 0.05
        done
    done
}

if [[ $# != 2 || ! $1 =~ ^(start|stop)$ ]]; then
    echo "usage: $0 start|stop FOLDER" >&2
    exit 2
fi
: "${NODES:=1}" "${CPUS:=$(getconf _NPROCESSORS_ONLN)}" "${GPUS:=0}"
folder=$(realpath -m "$2")
export SLURM_CONF=$folder/slurm.conf
if [[ $1 == start ]]; then
    start >&2 </dev/null
    echo "$SLURM_CONF"
else
    stop
fi
