// The second stage of sums over pixels.
#include "core/base/memory.h"
#include "gpu/plan/planner.h"

#include <stdlib.h>

static void add_jobs(cs_plan *plan, int op, const cs_total_job *jobs, int count) {
    int widest = 0;
    for (int i = 0; i < count; i++)
        widest = CS_MAX(widest, jobs[i].values);
    cs_total_arguments total = {cs_add_table(plan, jobs, count * sizeof *jobs)};
    cs_add_launch(plan, op,
                  (cs_launch){CS_KERNEL_total, count, CS_CEIL_DIV(widest, CS_LANES), {.total = total}});
}

int cs_add_totals(cs_planner *planner, int partial_sums, int blocks, int values, bool all_bands) {
    cs_plan *plan = planner->plan;
    int totals = cs_new_buffer(plan, values * sizeof(double));
    cs_total_job job = {cs_address(plan, partial_sums), blocks, values, cs_address(plan, totals), NULL};
    add_jobs(plan, planner->op, &job, 1);
    if (all_bands && planner->graph->parts > 1)
        cs_add_step(plan, planner->op,
                    (cs_step){.kind = CS_STEP_BAND_SUM, .sum = {cs_address(plan, totals), values}});
    return totals;
}

void cs_defer_sum(cs_planner *planner, cs_open_sum sum) {
    // Two jobs of one launch must not add to one gradient.
    for (int i = 0; i < planner->open_sum_count; i++)
        if (planner->open_sums[i].parameter == sum.parameter)
            cs_finish_sums(planner);
    planner->open_sums[planner->open_sum_count++] = sum;
}

void cs_finish_sums(cs_planner *planner) {
    cs_plan *plan = planner->plan;
    const int count = planner->open_sum_count;
    if (count == 0)
        return;
    cs_total_job *jobs = cs_alloc(count, sizeof *jobs);
    for (int i = 0; i < count; i++) {
        const cs_open_sum *open = &planner->open_sums[i];
        jobs[i] = (cs_total_job){cs_address(plan, open->partial_sums), open->blocks,
                                 (int)planner->graph->parameters[open->parameter].count, NULL,
                                 cs_parameter_address(plan, CS_SLOT_GRADIENT, open->parameter)};
    }
    add_jobs(plan, CS_NONE, jobs, count);
    free(jobs);
    planner->open_sum_count = 0;
}
