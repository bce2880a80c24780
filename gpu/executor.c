#include "gpu/executor.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

// In all three stored types, the first is a small ordinary number and the second is a NaN.
static const uint32_t TIMING_WORD = 0x2E662E66, POISON_WORD = 0xFFFFFFFF;

// A memory checker sees a buffer's bounds only if it is an allocation of its own.
static bool wants_separate_buffers(void) {
    const char *value = getenv("CLIMSEG_SEPARATE_BUFFERS");
    return value && strcmp(value, "1") == 0;
}

static bool allocate(cs_executor *executor, cs_error *error) {
    cs_plan *plan = &executor->plan;
    const bool separate = wants_separate_buffers();
    char *block = NULL;
    if (!separate && !cs_device_allocate(&executor->device, plan->bytes, &block, error))
        return false;
    plan->addresses = cs_alloc(plan->buffer_count, sizeof(char *));
    for (int i = 0; i < plan->buffer_count; i++)
        if (!separate)
            plan->addresses[i] = block + plan->buffers[i].offset;
        else if (!cs_device_allocate(&executor->device, plan->buffers[i].bytes, &plan->addresses[i], error))
            return false;
    cs_plan_bind(plan);
    return cs_device_pin(&executor->device, plan->upload.labels, (char **)&executor->pass, error) &&
           cs_device_new_event(&executor->device, CS_EVENT_WAKES, &executor->uploaded, error) &&
           cs_device_new_event(&executor->device, CS_EVENT_ORDERS, &executor->upload_read, error);
}

static bool fill_buffers(const cs_executor *executor, uint32_t resident, uint32_t passing, cs_error *error) {
    const cs_plan *plan = &executor->plan;
    for (int i = 0; i < plan->buffer_count; i++) {
        uint32_t word = plan->buffers[i].last == CS_FOR_EVER ? resident : passing;
        if (!cs_device_fill(&executor->device, plan->addresses[i], word, plan->buffers[i].bytes, error))
            return false;
    }
    return true;
}

static bool write_tables(const cs_executor *executor, cs_error *error) {
    const cs_plan *plan = &executor->plan;
    const size_t count = plan->banks.position_count;
    int32_t *positions = cs_alloc(count, sizeof *positions);
    cs_banks_positions(&plan->banks, plan->graph, positions);
    bool ok =
        cs_device_write(&executor->device, plan->resident.positions, positions, count * sizeof *positions,
                        error) &&
        cs_device_write(&executor->device, plan->resident.tables, plan->tables, plan->table_bytes, error);
    free(positions);
    return ok;
}

// The end of the stretch of steps from `first` that need nothing of the host.
static int stretch_end(const cs_plan *plan, cs_phase phase, int first) {
    int end = first;
    while (end < plan->first_step[phase + 1] &&
           (plan->steps[end].kind == CS_STEP_KERNEL || plan->steps[end].kind == CS_STEP_CONVOLUTION))
        end++;
    return end;
}

static bool queue_stretch(const cs_executor *executor, int first, int end, cs_error *error) {
    const cs_plan *plan = &executor->plan;
    for (int index = first; index < end; index++) {
        const cs_step *step = &plan->steps[index];
        bool ok = step->kind == CS_STEP_KERNEL
                      ? cs_device_launch(&executor->device, &step->launch, plan->settings.dtype, error)
                      : cs_tuner_convolve(&executor->tuner, index, error);
        if (!ok && step->op != CS_NONE)
            cs_error_prefix(error, "%s", plan->graph->ops[step->op].name);
        if (!ok)
            return false;
    }
    return true;
}

static bool capture_stretch(cs_executor *executor, int first, int end, cs_error *error) {
    const cs_device *device = &executor->device;
    return cs_device_begin_graph(device, error) &&
           cs_device_end_graph(device, queue_stretch(executor, first, end, error), &executor->graphs[first],
                               error);
}

static bool capture(cs_executor *executor, cs_error *error) {
    const cs_plan *plan = &executor->plan;
    executor->graphs = cs_alloc(plan->step_count, sizeof(CUgraphExec));
    for (cs_phase phase = 0; phase < CS_PHASES && !plan->settings.no_graphs; phase++)
        for (int first = plan->first_step[phase]; first < plan->first_step[phase + 1];) {
            int end = stretch_end(plan, phase, first);
            if (end - first > 1 && !capture_stretch(executor, first, end, error))
                return false;
            first = CS_MAX(end, first + 1);
        }
    return true;
}

bool cs_executor_prepare(cs_executor *executor, cs_error *error) {
    // Engines run faster on zeros than on data. The poison makes a read of unwritten memory show.
    return allocate(executor, error) && fill_buffers(executor, TIMING_WORD, TIMING_WORD, error) &&
           cs_device_wait(&executor->device, CS_STREAM_COMPUTE, error) &&
           cs_tuner_choose(&executor->tuner, &executor->device, &executor->plan, error) &&
           fill_buffers(executor, 0, POISON_WORD, error) && write_tables(executor, error) &&
           capture(executor, error);
}

void cs_executor_free(cs_executor *executor) {
    cs_links_free(&executor->links); // first, or the waits below could be for a rank that has gone
    cs_device_drain(&executor->device);
    for (int step = 0; executor->graphs && step < executor->plan.step_count; step++)
        if (executor->graphs[step])
            (void)executor->device.api.cuGraphExecDestroy(executor->graphs[step]);
    free((void *)executor->graphs);
    cs_tuner_free(&executor->tuner);
    cs_device_close(&executor->device);
    cs_plan_free(&executor->plan);
}

static bool upload_part(const cs_executor *executor, size_t offset, const void *data, size_t bytes,
                        cs_error *error) {
    const cs_device *device = &executor->device;
    return CS_DRIVER(device, error, cuMemcpyHtoDAsync,
                     cs_device_pointer(executor->plan.resident.upload + offset), data, bytes,
                     device->streams[CS_STREAM_UPLOAD]);
}

bool cs_executor_upload(cs_executor *executor, const cs_input *samples, int count, cs_error *error) {
    const cs_device *device = &executor->device;
    const cs_plan *plan = &executor->plan;
    const cs_upload_layout *layout = &plan->upload;
    cs_pass *pass = memset(executor->pass, 0, layout->labels);
    pass->samples = count;
    pass->labelled = samples->labels != NULL;
    for (int i = 0; i < count; i++)
        pass->dropout_keys[i] = samples[i].dropout_key;
    bool ok = CS_DRIVER(device, error, cuStreamWaitEvent, device->streams[CS_STREAM_UPLOAD],
                        executor->upload_read, 0) &&
              upload_part(executor, 0, pass, layout->labels, error);
    for (int i = 0; ok && i < count; i++)
        ok = (!pass->labelled || upload_part(executor, layout->labels + i * layout->sample_labels,
                                             samples[i].labels, layout->sample_labels, error)) &&
             upload_part(executor, layout->fields + i * layout->sample_fields, samples[i].fields,
                         layout->sample_fields, error);
    return ok && cs_device_order(device, CS_STREAM_UPLOAD, CS_STREAM_COMPUTE, executor->uploaded, error) &&
           CS_DRIVER(device, error, cuMemcpyDtoDAsync, cs_device_pointer(plan->resident.pass),
                     cs_device_pointer(plan->resident.upload), layout->fields,
                     device->streams[CS_STREAM_COMPUTE]);
}

bool cs_executor_await_upload(const cs_executor *executor, cs_error *error) {
    return CS_DRIVER(&executor->device, error, cuEventSynchronize, executor->uploaded);
}

static bool run_host_step(cs_executor *executor, const cs_step *step, bool send_buckets, cs_error *error) {
    const cs_device *device = &executor->device;
    switch (step->kind) {
    case CS_STEP_UPLOAD_READ:
        return CS_DRIVER(device, error, cuEventRecord, executor->upload_read,
                         device->streams[CS_STREAM_COMPUTE]);
    case CS_STEP_BAND_SUM:
        return cs_links_sum_bands(&executor->links, step->sum.values, step->sum.count, error);
    case CS_STEP_HALO_START:
        return cs_links_start_swap(&executor->links, executor->plan.swaps + step->halo.first,
                                   step->halo.count, error);
    case CS_STEP_HALO_END:
        return cs_links_end_swap(&executor->links, executor->plan.swaps + step->halo.first, step->halo.count,
                                 error);
    default:
        return !send_buckets || cs_links_start_bucket(&executor->links, error);
    }
}

bool cs_executor_run(cs_executor *executor, cs_phase phase, bool send_buckets, cs_error *error) {
    const cs_plan *plan = &executor->plan;
    const cs_device *device = &executor->device;
    bool ok = true;
    for (int first = plan->first_step[phase]; ok && first < plan->first_step[phase + 1];) {
        int end = stretch_end(plan, phase, first);
        if (end == first)
            ok = run_host_step(executor, &plan->steps[end++], send_buckets, error);
        else if (executor->graphs[first])
            ok = CS_DRIVER(device, error, cuGraphLaunch, executor->graphs[first],
                           device->streams[CS_STREAM_COMPUTE]);
        else
            ok = queue_stretch(executor, first, end, error);
        first = end;
    }
    return ok;
}
