#include "src/engine/self_check.h"

#include "core/base/numeric.h"
#include "core/net/builder.h"
#include "cpu/reference/reference.h"
#include "cpu/tuned/cpu.h"
#include "src/engine/trial.h"

#include <stdlib.h>

typedef enum { DENSE_BLOCK, STRIDE_2, TRANSPOSED, MAX_POOL, WHOLE_TIRAMISU, WHOLE_UNET } subject;

typedef struct {
    const char *name;
    subject subject;
    int kernel, layers, channels, growth;
    int height, width, samples;
    bool brief, periodic, batchnorm;
    int classes; // 0 for 3
    cs_loss_kind loss;
    cs_optimizer optimizer;
} check_case;

#define LARC(optimizer, mode)                                                                                \
    { optimizer, true, mode, 0.01, 0 }
#define PLAIN(optimizer)                                                                                     \
    { optimizer, false, CS_LARC_CLIP, 0.01, 0.05 }

// clang-format off
static const check_case cases[] = {
    // name                               subject        k  layers channels growth grid samples
    {"convolution 1x1",                   DENSE_BLOCK,    1, 1, 20, 24,  7,  9, 1, .loss = CS_LOSS_CE},
    {"convolution 3x3",                   DENSE_BLOCK,    3, 1, 16, 16, 12, 16, 1, .loss = CS_LOSS_CE},
    {"convolution 3x3, odd sizes",        DENSE_BLOCK,    3, 1,  7,  5, 13, 31, 2, .loss = CS_LOSS_CE},
    {"convolution 3x3, wide",             DENSE_BLOCK,    3, 1, 72, 56,  6,  7, 1, .loss = CS_LOSS_CE},
    {"convolution 3x3, one pixel",        DENSE_BLOCK,    3, 2,  8,  8,  1,  1, 2, .periodic = true},
    {"convolution 5x5",                   DENSE_BLOCK,    5, 1, 16, 32, 11, 13, 1, .brief = true},
    {"convolution 5x5, periodic",         DENSE_BLOCK,    5, 2,  6,  9,  9,  2, 1, .periodic = true},
    {"convolution 7x7, periodic",         DENSE_BLOCK,    7, 2,  5,  4, 10, 11, 1, .periodic = true},
    {"dense block 3x3",                   DENSE_BLOCK,    3, 4, 24, 16,  9, 14, 1, .loss = CS_LOSS_WEIGHTED},
    {"dense block 3x3, many tiles",       DENSE_BLOCK,    3, 2,  4,  3, 45, 75, 1, .periodic = true},
    {"dense block 5x5",                   DENSE_BLOCK,    5, 3, 10, 18,  9, 10, 1, .loss = CS_LOSS_WEIGHTED},
    {"batch normalisation",               DENSE_BLOCK,    3, 2, 12, 10,  9, 11, 3, .batchnorm = true, .brief = true},
    {"stride 2",                          STRIDE_2,       1, 2, 16, 16,  8, 12, 1, .loss = CS_LOSS_CE},
    {"stride 2, odd sizes",               STRIDE_2,       1, 2, 11,  6, 21, 27, 2, .batchnorm = true},
    {"transposed 3x3",                    TRANSPOSED,     3, 2, 16, 16,  8, 12, 1, .loss = CS_LOSS_CE},
    {"transposed 3x3, odd sizes",         TRANSPOSED,     3, 2,  9,  7, 21, 27, 2, .loss = CS_LOSS_CE},
    {"transposed 3x3, periodic",          TRANSPOSED,     3, 1,  8,  8,  7, 10, 1, .periodic = true},
    {"transposed 3x3, periodic, odd",     TRANSPOSED,     3, 2,  8,  8,  6,  9, 1, .periodic = true},
    {"transposed 2x2",                    TRANSPOSED,     2, 1, 18, 20,  9, 12, 1, .loss = CS_LOSS_CE},
    {"transposed 2x2, periodic, odd",     TRANSPOSED,     2, 1,  8,  8,  6,  9, 1, .periodic = true},
    {"max pooling",                       MAX_POOL,       2, 1, 19,  0,  9, 11, 2, .loss = CS_LOSS_CE},
    {"loss focal",                        DENSE_BLOCK,    1, 1,  4,  4, 17, 19, 2, .loss = CS_LOSS_FOCAL},
    {"loss jaccard",                      DENSE_BLOCK,    1, 1,  4,  4, 17, 19, 2, .loss = CS_LOSS_JACCARD},
    {"loss ce-dice, 16 classes",          DENSE_BLOCK,    1, 1,  4,  4, 17, 19, 2, .loss = CS_LOSS_CE_DICE, .classes = 16},
    {"optimiser Momentum",                DENSE_BLOCK,    3, 1,  8,  8,  6,  7, 1, .optimizer = PLAIN(CS_MOMENTUM)},
    {"optimiser RMSProp",                 DENSE_BLOCK,    3, 1,  8,  8,  6,  7, 1, .optimizer = PLAIN(CS_RMSPROP)},
    {"optimiser AdamW",                   DENSE_BLOCK,    3, 1,  8,  8,  6,  7, 1, .optimizer = PLAIN(CS_ADAMW)},
    {"optimiser LAMB",                    DENSE_BLOCK,    3, 1,  8,  8,  6,  7, 1, .optimizer = PLAIN(CS_LAMB)},
    {"optimiser LARC-SGD, clip-lr",       DENSE_BLOCK,    3, 1,  8,  8,  6,  7, 1, .optimizer = LARC(CS_SGD, CS_LARC_CLIP_LR)},
    {"optimiser LARC-SGD, scale",         DENSE_BLOCK,    3, 1,  8,  8,  6,  7, 1, .optimizer = LARC(CS_SGD, CS_LARC_SCALE)},
    {"whole step, Tiramisu, LARC-Adam",   WHOLE_TIRAMISU, 3, 2, 16,  8, 11, 14, 2, .optimizer = LARC(CS_ADAM, CS_LARC_CLIP), .brief = true},
    {"whole step, U-Net, LARC-RMSProp",   WHOLE_UNET,     3, 1,  8,  0, 11, 14, 1, .optimizer = LARC(CS_RMSPROP, CS_LARC_CLIP), .brief = true},
};
// clang-format on

// A stem stands before the subject, so that the gradient by its input is checked through the stem's filter.
static void build_graph(cs_graph *graph, const check_case *check) {
    cs_network network = {.kind = check->subject == WHOLE_UNET,
                          .channels = 3,
                          .classes = check->classes ? check->classes : 3,
                          .stem = check->channels,
                          .growth = check->growth,
                          .filter_size = check->kernel,
                          .levels = 2,
                          .blocks = {1, check->layers},
                          .batchnorm = check->batchnorm,
                          .periodic = check->periodic,
                          .dropout = 0.25};
    const cs_name subject = cs_name_of("subject"), other = cs_name_of("other");
    cs_stack input = cs_graph_begin(graph, &network, check->height, check->width), stack;
    if (check->subject == WHOLE_TIRAMISU || check->subject == WHOLE_UNET) {
        stack = cs_architecture_of(network.kind)->build(graph, &input);
        cs_graph_end(graph, &stack);
        return;
    }
    cs_stack stem = cs_add_unit(graph, cs_name_of("stem"), &input, 3, 1, check->channels);
    if (check->subject == DENSE_BLOCK) {
        stack = cs_add_dense_block(graph, subject, &stem, check->kernel, check->growth, check->layers);
        stack = cs_stack_last(&stack, check->layers);
    } else if (check->subject == TRANSPOSED) {
        stack = cs_add_unit(graph, cs_name_of("down"), &stem, 1, 2, check->channels);
        stack = cs_add_dense_block(graph, other, &stack, 1, check->growth, check->layers);
        stack = cs_stack_last(&stack, check->layers);
        stack = cs_add_transposed(graph, subject, &stack, check->kernel, check->channels, &stem);
    } else {
        if (check->subject == MAX_POOL) {
            stack = cs_add_max_pool(graph, subject, &stem);
        } else {
            stack = cs_add_dense_block(graph, other, &stem, 1, check->growth, check->layers);
            stack = cs_add_unit(graph, subject, &stack, 1, 2, cs_stack_channels(graph, &stack));
        }
        stack = cs_add_transposed(graph, cs_name_of("up"), &stack, 3, 8, &stem);
    }
    cs_graph_end(graph, &stack);
}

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
    for (const check_case *check = cases; check < cases + CS_COUNT(cases); check++) {
        if (brief && !check->brief)
            continue;
        cs_graph graph;
        build_graph(&graph, check);
        cs_backend_settings own = *settings;
        own.batch = check->samples;
        own.loss = (cs_loss){check->loss, {0.2F, 0.5F, 0.3F}};
        own.optimizer = check->optimizer;
        check_result result = {0};
        const bool ran =
            compare(create, cs_reference_backend_create, &graph, own, check - cases, &result, error);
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

bool cs_self_check_network(cs_backend_factory *create, const cs_backend_settings *settings,
                           const cs_network *network, int height, int width, FILE *report, cs_error *error) {
    cs_graph graph;
    if (!cs_graph_build(&graph, network, height, width, error))
        return false;
    cs_backend_settings own = *settings;
    own.loss = (cs_loss){.kind = CS_LOSS_CE};
    own.optimizer = (cs_optimizer)PLAIN(CS_MOMENTUM);
    check_result result = {0};
    const bool ran = compare(create, cs_cpu_backend_create, &graph, own, 0, &result, error);
    cs_graph_free(&graph);
    char name[64];
    snprintf(name, sizeof name, "%d x %d, against %s", height, width,
             result.against_cpu ? "cpu" : "reference");
    return ran && judge(name, &result, report, error);
}
