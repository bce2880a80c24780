#include "src/monitor/summary.h"

#include "core/base/numeric.h"
#include "core/base/text_stream.h"

#include <string.h>

// A share of the step from which waiting, not computing, is named as the bottleneck.
static const double NOTABLE_SHARE = 0.1;

static const struct {
    cs_region_kind kind;
    const char *name;
} phases[] = {{CS_REGION_WAIT_FOR_DATA, "data wait"},
              {CS_REGION_FORWARD, "forward"},
              {CS_REGION_BACKWARD, "backward"},
              {CS_REGION_ALLREDUCE, "allreduce"},
              {CS_REGION_OPTIMIZER, "optimiser"}};

// All ranks together. It is summed as an array of doubles.
typedef struct {
    double in_steps_s[CS_REGION_KINDS];
    double samples, flops, bytes_read, bytes_per_s, validation_s, checkpoint_s;
} job_sums;

typedef struct {
    job_sums sums;
    double host_bytes, device_bytes; // the most of any rank
    struct {
        double own_work_s;
        int rank;
    } slowest;
    char slowest_host[CS_HOST_NAME_SIZE];
    int ranks;
    int64_t steps;
} job_figures;

void cs_time_sums_add(cs_time_sums *sums, const cs_span *span) {
    double seconds = span->end - span->start;
    if (span->step)
        sums->in_steps_s[span->kind] += seconds;
    if (span->kind == CS_REGION_STEP)
        sums->steps++;
    if (span->kind == CS_REGION_EVAL_LOOP)
        sums->validation_s += seconds;
    if (span->kind == CS_REGION_CHECKPOINT)
        sums->checkpoint_s += seconds;
    if (span->kind == CS_REGION_READ_SAMPLE)
        sums->bytes_read += (double)span->number;
}

// What a rank does by itself. The rest of a step may be spent waiting for another.
static double own_work_s(const double *in_steps_s) {
    return in_steps_s[CS_REGION_WAIT_FOR_DATA] + in_steps_s[CS_REGION_FORWARD] +
           in_steps_s[CS_REGION_BACKWARD] + in_steps_s[CS_REGION_OPTIMIZER];
}

static job_figures join_ranks(const cs_time_sums *sums, const cs_work_done *work, const cs_world *world,
                              const cs_origin *origin) {
    job_figures job = {.sums = {.samples = work->samples,
                                .flops = work->flops,
                                .bytes_read = sums->bytes_read,
                                .bytes_per_s = sums->reading_s > 0 ? sums->bytes_read / sums->reading_s : 0,
                                .validation_s = sums->validation_s,
                                .checkpoint_s = sums->checkpoint_s},
                       .host_bytes = (double)cs_memory_peak(),
                       .device_bytes = (double)work->device_bytes,
                       .slowest = {own_work_s(sums->in_steps_s), world->rank},
                       .ranks = world->size,
                       .steps = sums->steps};
    memcpy(job.sums.in_steps_s, sums->in_steps_s, sizeof job.sums.in_steps_s);
    memcpy(job.slowest_host, origin->host, sizeof job.slowest_host);
    cs_allreduce(&job.sums, sizeof job.sums / sizeof(double), MPI_DOUBLE, MPI_SUM, world->comm);
    cs_allreduce(&job.host_bytes, 1, MPI_DOUBLE, MPI_MAX, world->comm);
    cs_allreduce(&job.device_bytes, 1, MPI_DOUBLE, MPI_MAX, world->comm);
    cs_allreduce(&job.slowest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, world->comm);
    cs_broadcast(job.slowest_host, sizeof job.slowest_host, job.slowest.rank, world->comm);
    return job;
}

static double share(const job_figures *job, cs_region_kind kind) {
    return job->sums.in_steps_s[kind] / job->sums.in_steps_s[CS_REGION_STEP];
}

// How much longer than the mean rank the slowest one works, as a share of the step.
static double imbalance(const job_figures *job) {
    double excess = job->slowest.own_work_s * job->ranks - own_work_s(job->sums.in_steps_s);
    return CS_MAX(excess, 0) / job->sums.in_steps_s[CS_REGION_STEP];
}

static double other_share(const job_figures *job) {
    double rest = 1;
    for (int i = 0; i < CS_COUNT(phases); i++)
        rest -= share(job, phases[i].kind);
    return CS_MAX(rest, 0);
}

static void write_bottleneck(FILE *out, const job_figures *job) {
    double data = share(job, CS_REGION_WAIT_FOR_DATA), allreduce = share(job, CS_REGION_ALLREDUCE);
    double uneven = imbalance(job), network = job->ranks > 1 ? allreduce - uneven : 0;
    double computing =
        share(job, CS_REGION_FORWARD) + share(job, CS_REGION_BACKWARD) + share(job, CS_REGION_OPTIMIZER);
    double worst = CS_MAX(CS_MAX(data, uneven), network);
    fputs("  Bottleneck      ", out);
    if (worst < NOTABLE_SHARE && computing >= other_share(job))
        fprintf(out, "Computing takes %.0f%% of a step, and little is lost in waiting.\n", 100 * computing);
    else if (worst < NOTABLE_SHARE)
        fprintf(out, "Logs and checkpoints take %.0f%% of a step; write them less often.\n",
                100 * other_share(job));
    else if (data == worst)
        fprintf(out,
                "Waiting for data takes %.0f%% of a step; try more --read-threads, --cache or staging.\n",
                100 * data);
    else if (uneven == worst)
        fprintf(out, "Waiting for rank %d takes %.0f%% of a step; check its node and its share of samples.\n",
                job->slowest.rank, 100 * uneven);
    else
        fprintf(out, "The allreduce takes %.0f%% of a step; try a larger --batch or --accumulate.\n",
                100 * allreduce);
}

static void write_steps(FILE *out, const job_figures *job) {
    double seconds = job->sums.in_steps_s[CS_REGION_STEP] / job->ranks;
    fprintf(out, "  Throughput      %.4g samples/s, %.4g TFLOP/s\n", job->sums.samples / seconds,
            job->sums.flops / seconds * 1e-12);
    fprintf(out, "  Time            steps %.4g s, validation %.4g s, checkpoints %.4g s\n", seconds,
            job->sums.validation_s / job->ranks, job->sums.checkpoint_s / job->ranks);
    fputs("  Share of step   ", out);
    for (int i = 0; i < CS_COUNT(phases); i++)
        fprintf(out, "%s %.1f%%, ", phases[i].name, 100 * share(job, phases[i].kind));
    fprintf(out, "other %.1f%%\n", 100 * other_share(job));
    fprintf(out, "  Slowest rank    %d on %s, busy for %.1f%% of a step more than the mean\n",
            job->slowest.rank, job->slowest_host, 100 * imbalance(job));
}

char *cs_summary_table(const cs_time_sums *sums, const cs_work_done *work, const cs_world *world,
                       const cs_origin *origin) {
    job_figures job = join_ranks(sums, work, world, origin);
    if (world->rank != 0)
        return NULL;
    cs_text_stream table;
    FILE *out = cs_text_stream_open(&table);
    fprintf(out, "Summary of %lld step%s on %d rank%s\n", (long long)job.steps, job.steps == 1 ? "" : "s",
            job.ranks, job.ranks == 1 ? "" : "s");
    bool stepped = job.sums.in_steps_s[CS_REGION_STEP] > 0;
    if (stepped)
        write_steps(out, &job);
    fprintf(out, "  Read bandwidth  %.1f MB/s while reading, %.1f MB in all\n", job.sums.bytes_per_s * 1e-6,
            job.sums.bytes_read * 1e-6);
    fprintf(out, "  Peak memory     %.3f GiB a rank", job.host_bytes / 0x1p30);
    if (job.device_bytes > 0)
        fprintf(out, ", and %.3f GiB on its GPU", job.device_bytes / 0x1p30);
    fputc('\n', out);
    if (stepped)
        write_bottleneck(out, &job);
    return cs_text_stream_close(&table);
}
