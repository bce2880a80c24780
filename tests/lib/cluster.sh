# shellcheck shell=bash
# Jobs under a real Slurm of the test's own. Source it after testing.sh.

stop_cluster() {
    "$CLIMSEG_SOURCE/scripts/local-slurm.sh" stop "$SCRATCH/cluster"
}

# Two nodes, which each claim 3 GPUs and CPUS (4) CPUs.
start_cluster() {
    PATH=$PATH:/usr/sbin need_command slurmctld slurmd sbatch munged
    # The test may itself run inside a job, or under a user's defaults for sbatch.
    unset "${!SLURM_@}" "${!SBATCH_@}"
    # Open MPI's shared memory clashes between two nodes on one machine.
    export OMPI_MCA_btl=self,tcp
    at_exit stop_cluster
    SLURM_CONF=$(NODES=2 CPUS=${CPUS:-4} GPUS=3 "$CLIMSEG_SOURCE/scripts/local-slurm.sh" start "$SCRATCH/cluster")
    export SLURM_CONF
}

# submit SBATCH-ARGUMENT...: sets $job, whose output goes to job-$job.out.
submit() {
    ok sbatch --parsable --output="$SCRATCH/job-%j.out" "$@"
    job=$(<"$STDOUT")
}

# job_field NAME: as scontrol shows it for $job.
job_field() {
    scontrol show job "$job" | grep -o " $1=[^ ]*" | cut -d= -f2
}

job_is() {
    [[ $(job_field JobState) =~ ^($1)$ ]]
}

# await_job STATUS: waits for the end of $job, and makes its output that of the last run.
await_job() {
    wait_until job_is 'COMPLETED|FAILED|CANCELLED|TIMEOUT'
    run cat "$SCRATCH/job-$job.out"
    expect_not_in_file "$STDOUT" 'ERROR: [A-Za-z]*Sanitizer|: runtime error: '
    expect_equal "$(job_field ExitCode)" "$1:0"
}
