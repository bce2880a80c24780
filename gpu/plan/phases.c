// Walks the graph for each phase. The walk is made twice: to learn the buffers' lives, then with addresses.
#include "core/base/memory.h"
#include "core/net/exchange.h"
#include "gpu/plan/planner.h"

#include <stdlib.h>
#include <string.h>

enum { TABLES_BUFFER = 0 };

size_t cs_plan_slot_floats(const cs_plan *plan, cs_slot slot) {
    return cs_slot_floats(plan->graph, &plan->settings, slot);
}

static void add_residents(cs_plan *plan) {
    const cs_graph *graph = plan->graph;
    cs_resident *resident = &plan->resident;
    const size_t filter_bytes = plan->banks.filter_values * cs_value_bytes(plan->settings.dtype);
    resident->tables = cs_new_resident(plan, 1); // TABLES_BUFFER: the first walk finds its size
    for (int slot = 0; slot < CS_COUNT(resident->slots); slot++)
        resident->slots[slot] = cs_new_resident(plan, cs_plan_slot_floats(plan, slot) * sizeof(float));
    resident->filters = cs_new_resident(plan, filter_bytes);
    resident->filter_gradients = cs_new_resident(plan, plan->settings.training ? filter_bytes : 0);
    resident->positions = cs_new_resident(plan, plan->banks.position_count * sizeof(int32_t));
    resident->upload = cs_new_resident(plan, plan->upload.bytes);
    resident->pass = cs_new_resident(plan, plan->upload.fields);
    resident->logit_planes =
        cs_new_resident(plan, plan->upload.sample_labels * graph->classes * sizeof(float));
    resident->score = cs_new_resident(plan, sizeof(cs_score));
    resident->progress = cs_new_resident(plan, sizeof(cs_optimizer_progress));
    resident->update_state = cs_new_resident(plan, sizeof(cs_update_state));
}

static void keep_operands(cs_planner *planner, const cs_primitive *primitive, int reader) {
    for (int i = 0; i < primitive->operand_count && (planner->training || !primitive->backward); i++)
        if (primitive->operands[i].kind == CS_VALUE)
            cs_keep_whole(planner, primitive->operands[i].index, reader);
}

static void place_values(cs_planner *planner) {
    const cs_graph *graph = planner->graph;
    cs_plan_operands(planner);
    cs_keep_whole(planner, graph->logits, graph->op_count);
    for (int index = 0; index < graph->op_count; index++) {
        const cs_op *op = &graph->ops[index];
        for (int entry = 0; (op->kind == CS_OP_HALO || op->kind == CS_OP_NORMALISATION) && entry < op->inputs;
             entry++)
            cs_keep_whole(planner, op->stack[entry], index);
        for (int i = op->first_primitive; i < op->first_primitive + op->primitives; i++)
            keep_operands(planner, &graph->primitives[i], index);
    }
}

static cs_planner start_planner(cs_plan *plan, bool training) {
    const cs_graph *graph = plan->graph;
    return (cs_planner){.plan = plan,
                        .graph = graph,
                        .training = training,
                        .op = CS_NONE,
                        .values = cs_alloc(graph->tensor_count, sizeof(cs_places)),
                        .gradients = cs_alloc(graph->tensor_count, sizeof(cs_places)),
                        .operands = cs_alloc(plan->banks.count, sizeof(cs_place)),
                        .carried = cs_alloc(graph->op_count, sizeof(cs_place)),
                        .norms = cs_alloc(graph->layer_count, sizeof(cs_kept_norm)),
                        .open_bits = cs_alloc(graph->layer_count, sizeof(int)),
                        .open_sums = cs_alloc(graph->parameter_count, sizeof(cs_open_sum))};
}

static void free_planner(cs_planner *planner) {
    for (int tensor = 0; tensor < planner->graph->tensor_count; tensor++) {
        free(planner->values[tensor].places);
        free(planner->gradients[tensor].places);
    }
    free(planner->values);
    free(planner->gradients);
    free(planner->operands);
    free(planner->carried);
    free(planner->norms);
    free(planner->open_bits);
    free(planner->waiting);
    free(planner->open_sums);
}

// Without a default, a kind that is missing here fails the build.
static void plan_op(cs_planner *planner, bool backward) {
    switch (planner->graph->ops[planner->op].kind) {
    case CS_OP_CONVOLUTION:
    case CS_OP_TRANSPOSED:
        (backward ? cs_plan_convolution_gradient : cs_plan_convolution)(planner);
        break;
    case CS_OP_NORMALISATION:
        cs_plan_normalisation(planner, backward);
        break;
    case CS_OP_PRIMITIVES:
        cs_plan_primitives(planner, backward);
        break;
    case CS_OP_HALO: // the next op plans it
        break;
    }
}

static void plan_forward(cs_planner *planner) {
    cs_plan *plan = planner->plan;
    const cs_graph *graph = planner->graph;
    place_values(planner);
    cs_move_arguments ingest = cs_move_of(plan, &graph->tensors[graph->input]);
    ingest.fields = (const float *)(plan->resident.upload + plan->upload.fields);
    cs_add_move(planner, CS_KERNEL_ingest, ingest, (cs_places){0}, planner->values[graph->input]);
    cs_add_step(plan, CS_NONE, (cs_step){.kind = CS_STEP_UPLOAD_READ});
    for (planner->op = 0; planner->op < graph->op_count; planner->op++)
        plan_op(planner, false);
    planner->op = CS_NONE;
    cs_plan_loss(planner);
}

static void plan_backward(cs_planner *planner) {
    cs_plan *plan = planner->plan;
    cs_plan_loss_gradient(planner);
    int bucket = 0;
    for (planner->op = planner->graph->op_count - 1; planner->op >= 0; planner->op--) {
        const cs_op *op = &planner->graph->ops[planner->op];
        plan_op(planner, true);
        for (;
             !planner->open_rides && bucket < plan->buckets && plan->bucket_ends[bucket] <= op->gradient_end;
             bucket++) {
            cs_finish_sums(planner);
            cs_plan_collection(plan, bucket ? plan->bucket_ends[bucket - 1] : 0, plan->bucket_ends[bucket]);
            cs_add_step(plan, CS_NONE, (cs_step){.kind = CS_STEP_BUCKET});
        }
    }
}

static void walk(cs_plan *plan) {
    plan->buffer_count = plan->step_count = plan->swap_count = 0;
    plan->table_bytes = 0;
    add_residents(plan);
    const bool trains = plan->settings.training;
    cs_planner evaluation = start_planner(plan, false), training = start_planner(plan, true);
    for (cs_phase phase = 0; phase < CS_PHASES; phase++) {
        if (phase == CS_PHASE_EVALUATE)
            plan_forward(&evaluation);
        else if (phase == CS_PHASE_FORWARD && trains)
            plan_forward(&training);
        else if (phase == CS_PHASE_BACKWARD && trains)
            plan_backward(&training);
        else if (phase == CS_PHASE_UPDATE && trains)
            cs_plan_update(plan);
        else if (phase == CS_PHASE_HAND_OVER && trains && plan->settings.gradient_lag)
            cs_plan_hand_over(plan);
        else if (phase == CS_PHASE_PACK)
            cs_plan_packing(plan, false);
        plan->first_step[phase + 1] = plan->step_count;
    }
    free_planner(&evaluation);
    free_planner(&training);
}

// Small samples go through together, to fill the GPU. All bands of a sample come to the same number.
static int samples_a_pass(const cs_graph *graph, const cs_backend_settings *settings) {
    const int batch = CS_MAX(settings->batch, 1);
    if (settings->training && graph->normalises)
        return batch;
    const cs_tensor *input = &graph->tensors[graph->input];
    double fitting = 0x1p21 * graph->parts / ((double)input->height * input->width);
    int passes = CS_CEIL_DIV(batch, (int)CS_MAX(CS_MIN(fitting, 64), 1));
    return CS_CEIL_DIV(batch, passes);
}

static cs_upload_layout lay_out_upload(const cs_tensor *input, size_t samples) {
    cs_upload_layout upload = {.sample_labels = (size_t)input->own_rows * input->width};
    upload.sample_fields = upload.sample_labels * input->channels * sizeof(float);
    upload.labels = CS_ROUND_UP(sizeof(cs_pass) + samples * sizeof(uint64_t), CS_DEVICE_ALIGNMENT);
    upload.fields = CS_ROUND_UP(upload.labels + samples * upload.sample_labels, CS_DEVICE_ALIGNMENT);
    upload.bytes = upload.fields + samples * upload.sample_fields;
    return upload;
}

// The kernels count filter values and stretches of rows in 32 bits, and samples along a launch's y.
static bool check_limits(const cs_plan *plan, cs_error *error) {
    const cs_tensor *input = &plan->graph->tensors[plan->graph->input];
    if (plan->banks.filter_values > INT32_MAX)
        return cs_fail(error,
                       "the GPU back end takes at most 2^31 filter values, and this network has %zu; "
                       "choose a smaller one",
                       plan->banks.filter_values);
    if (plan->samples > 8192 || (double)plan->samples * input->rows * input->width > 0x1p33)
        return cs_fail(error, "the GPU back end takes at most 8192 samples and 2^33 pixels at once; choose a "
                              "smaller --batch, or --spatial-partitions");
    return true;
}

// In float32 the own kernels would convolve without tensor cores, which only a test would want.
static bool choose_fusion(cs_dtype dtype, bool *fuses, cs_error *error) {
    const char *asked = getenv("CLIMSEG_GPU_FUSION");
    *fuses = asked && *asked ? strcmp(asked, "1") == 0 : dtype != CS_FLOAT32;
    return !asked || !*asked || *fuses || strcmp(asked, "0") == 0 ||
           cs_fail_usage(error, "CLIMSEG_GPU_FUSION is '%s'; set it to 0 or 1", asked);
}

bool cs_plan_make(cs_plan *plan, const cs_graph *graph, const cs_backend_settings *settings,
                  int multiprocessors, cs_error *error) {
    *plan = (cs_plan){.graph = graph,
                      .settings = *settings,
                      .samples = samples_a_pass(graph, settings),
                      .most_blocks = 8 * multiprocessors,
                      .bucket_ends = cs_alloc(graph->op_count, sizeof(size_t)),
                      .buckets = 1};
    bool fuses;
    if (!choose_fusion(settings->dtype, &fuses, error))
        return false;
    cs_banks_make(&plan->banks, graph, fuses);
    if (!check_limits(plan, error))
        return false;
    plan->upload = lay_out_upload(&graph->tensors[graph->input], plan->samples);
    plan->bucket_ends[0] = graph->trainable_floats;
    if (settings->world && settings->world->size > 1)
        plan->buckets = cs_plan_buckets(graph, plan->bucket_ends);
    walk(plan);
    plan->buffers[TABLES_BUFFER].bytes = plan->table_bytes;
    plan->bytes = cs_arena_place(plan->buffers, plan->buffer_count, CS_DEVICE_ALIGNMENT);
    return true;
}

void cs_plan_bind(cs_plan *plan) {
    plan->tables = cs_alloc(plan->table_bytes, 1);
    walk(plan);
}

cs_traffic cs_plan_traffic(const cs_plan *plan) {
    const bool trains = plan->settings.training;
    cs_traffic traffic = {0};
    for (const cs_step *step = plan->steps + plan->first_step[trains ? CS_PHASE_FORWARD : CS_PHASE_EVALUATE];
         step < plan->steps + plan->first_step[trains ? CS_PHASE_PACK : CS_PHASE_FORWARD]; step++) {
        traffic.launches += step->kind == CS_STEP_KERNEL || step->kind == CS_STEP_CONVOLUTION;
        traffic.bytes += step->tensor_bytes;
        traffic.own_bytes += step->kind == CS_STEP_KERNEL ? step->tensor_bytes : 0;
    }
    return traffic;
}

void cs_plan_free(cs_plan *plan) {
    cs_banks_free(&plan->banks);
    free(plan->bucket_ends);
    free(plan->buffers);
    free((void *)plan->addresses);
    free(plan->steps);
    free(plan->swaps);
    free(plan->tables);
}
