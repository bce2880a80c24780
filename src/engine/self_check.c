#include "src/engine/self_check.h"

#include "core/base/numeric.h"
#include "core/net/lower.h"
#include "cpu/reference/reference.h"
#include "cpu/tuned/cpu.h"
#include "src/engine/check_cases.h"
#include "src/engine/trial.h"

#include <stdlib.h>

typedef struct {
    cs_deviation worst;
    double tolerance;
    bool against_cpu;
} check_result;

// Relative L2 errors that rounding can explain. The reference rounds its stored values as the type does, but
// a GPU also rounds partial sums, and its float32 is TF32 unless it must be deterministic.
static double tolerance_of(const cs_backend_settings *settings) {
    if (settings->dtype == CS_BFLOAT16)
        return 8e-2;
    bool short_mantissa =
        settings->dtype == CS_FLOAT16 || (settings->kind == CS_BACKEND_CUDA && !settings->deterministic);
    return short_mantissa ? 2e-2 : 1e-4;
}

// `settings` has the batch, the loss and the optimiser.
static bool compare(cs_backend_factory *create, cs_backend_factory *create_standard, const cs_graph *graph,
                    cs_backend_settings settings, uint64_t seed, check_result *result, cs_error *error) {
    settings.training = true;
    settings.plan_only = false;
    settings.gradient_lag = 0;
    // On this rank's own GPU, but with no other rank.
    cs_world alone = settings.world ? *settings.world : (cs_world){0};
    alone.comm = MPI_COMM_SELF;
    alone.rank = 0;
    alone.size = 1;
    settings.world = settings.world ? &alone : NULL;

    cs_backend *tested = create(graph, &settings, error), *standard = NULL;
    if (tested) {
        result->tolerance = tolerance_of(&tested->settings);
        if (tested->settings.kind != CS_BACKEND_CUDA)
            create_standard = cs_reference_backend_create;
        standard = create_standard(graph, &tested->settings, error);
    }
    result->against_cpu = create_standard == cs_cpu_backend_create;
    bool ok = standard && cs_trial_compare(tested, standard, seed, &result->worst, error);
    // A CPU fuses more where it does not train.
    if (ok && tested->settings.kind == CS_BACKEND_CPU) {
        settings.training = false;
        tested->destroy(tested);
        tested = create(graph, &settings, error);
        ok = tested && cs_trial_compare(tested, standard, seed, &result->worst, error);
    }
    if (tested)
        tested->destroy(tested);
    if (standard)
        standard->destroy(standard);
    return ok;
}

static bool judge(const char *name, const check_result *result, FILE *report, cs_error *error) {
    const bool passed = result->worst.error <= result->tolerance;
    if (report)
        fprintf(report, "%-4s  %-34s error %.1e (limit %.0e) in %s\n", passed ? "ok" : "FAIL", name,
                result->worst.error, result->tolerance, result->worst.where);
    return passed ||
           cs_fail(error,
                   "self-check \"%s\": %s is off by %.1e from the reference, and the limit is %.0e; this "
                   "back end computes wrongly here, so choose another with --backend and report the fault",
                   name, result->worst.where, result->worst.error, result->tolerance);
}

bool cs_self_check(cs_backend_factory *create, const cs_backend_settings *settings, bool brief, FILE *report,
                   cs_error *error) {
    bool all_passed = true;
    for (const cs_check_case *check = cs_check_cases; check->name; check++) {
        if (brief && !check->brief)
            continue;
        cs_graph graph = {0};
        cs_definition definition;
        cs_backend_settings own = *settings;
        own.batch = check->samples;
        own.loss = (cs_loss){check->loss, {0.2F, 0.5F, 0.3F}};
        own.optimizer = check->optimizer;
        check_result result = {0};
        const bool ran =
            cs_check_case_define(check, &definition, error) &&
            cs_lower(&graph, &definition, check->height, check->width, error) &&
            compare(create, cs_reference_backend_create, &graph, own, check - cs_check_cases, &result, error);
        cs_definition_free(&definition);
        cs_graph_free(&graph);
        if (!ran) {
            cs_error_prefix(error, "self-check \"%s\"", check->name);
            return false;
        }
        cs_error later;
        all_passed = judge(check->name, &result, report, all_passed ? error : &later) && all_passed;
    }
    return all_passed;
}

// Unless dropout comes between, batch normalisation cancels the shift of a layer whose ReLU is held open, and
// that shift's gradient is nothing but rounding.
static bool cancels_shifts(const cs_graph *graph) {
    bool drops = false;
    for (int i = 0; i < graph->tensor_count; i++)
        drops |= graph->tensors[i].dropout > 0;
    return graph->normalises && !drops;
}

bool cs_self_check_network(cs_backend_factory *create, const cs_backend_settings *settings,
                           const cs_definition *definition, int height, int width, FILE *report,
                           cs_error *error) {
    cs_graph graph;
    if (!cs_lower(&graph, definition, height, width, error))
        return false;
    cs_backend_settings own = *settings;
    own.loss = (cs_loss){.kind = CS_LOSS_CE};
    own.optimizer = (cs_optimizer){.kind = CS_MOMENTUM, .weight_decay = 0.01, .clip_norm = 0.05};
    check_result result = {.worst.gradient_floor = cancels_shifts(&graph) ? 1e-2 : 0};
    const bool ran = compare(create, cs_cpu_backend_create, &graph, own, 0, &result, error);
    cs_graph_free(&graph);
    char name[64];
    snprintf(name, sizeof name, "%d x %d, against %s", height, width,
             result.against_cpu ? "cpu" : "reference");
    return ran && judge(name, &result, report, error);
}
