#include "gpu/report.h"

#include <string.h>

static void describe_link(const cs_link *link, const char *cargo, char *text, size_t size) {
    size_t length = strlen(text);
    if (link->nccl)
        snprintf(text + length, size - length, ", %s by NCCL", cargo);
    else if (link->staging)
        snprintf(text + length, size - length, ", %s by MPI through host memory (%s)", cargo, link->why_mpi);
}

void cs_executor_describe(const cs_executor *executor, char *text, size_t size) {
    const cs_device *device = &executor->device;
    if (!device->cudnn.handle) {
        snprintf(text, size, "cuda (planned only)");
        return;
    }
    size_t cudnn = device->cudnn.api.cudnnGetVersion();
    snprintf(text, size, "cuda (GPU %d, %s, cuDNN %zu.%zu%s)", device->ordinal, device->name, cudnn / 10000,
             cudnn % 10000 / 100, executor->plan.settings.no_graphs ? ", no graphs" : "");
    describe_link(&executor->links.gradient, "gradients", text, size);
    describe_link(&executor->links.bands, "halos", text, size);
}

// Of one step of training, or one pass of evaluation.
static void print_steps(const cs_executor *executor, int op, FILE *out) {
    const cs_plan *plan = &executor->plan;
    const int first = plan->first_step[plan->settings.training ? CS_PHASE_FORWARD : CS_PHASE_EVALUATE];
    int kernels = 0, convolutions = 0, on_tensor_cores = 0;
    for (int index = first; index < plan->step_count; index++) {
        const cs_step *step = &plan->steps[index];
        kernels += step->op == op && step->kind == CS_STEP_KERNEL;
        if (step->op != op || step->kind != CS_STEP_CONVOLUTION)
            continue;
        convolutions++;
        if (executor->tuner.plan)
            on_tensor_cores +=
                executor->tuner.choices[executor->tuner.choice_of_step[index]].engine.tensor_cores;
    }
    fprintf(out, "%d own kernels", kernels);
    if (convolutions)
        fprintf(out, ", %d of cuDNN", convolutions);
    if (convolutions && executor->tuner.plan)
        fprintf(out, " (%d on tensor cores)", on_tensor_cores);
    fputc('\n', out);
}

void cs_executor_print_plan(const cs_executor *executor, const cs_backend *backend, FILE *out) {
    const cs_graph *graph = backend->graph;
    fputs(CS_OP_TABLE_HEADING, out);
    for (int index = 0; index < graph->op_count; index++) {
        cs_print_op(graph, &graph->ops[index], out);
        print_steps(executor, index, out);
    }
    const cs_traffic traffic = cs_plan_traffic(&executor->plan);
    fprintf(out, "Planned work: %d launches and %.4g GB of tensors a pass, of which %.4g GB outside cuDNN\n",
            traffic.launches, traffic.bytes / 1e9, traffic.own_bytes / 1e9);
    fprintf(out, "Planned memory: %.1f MiB a GPU%s, and %.1f MiB pinned on the host\n",
            (double)backend->device_bytes / 0x1p20, executor->tuner.plan ? "" : " before cuDNN's workspace",
            (double)backend->host_bytes / 0x1p20);
}
