// What lies behind a climseg_model.
#ifndef CS_API_MODEL_H
#define CS_API_MODEL_H

#include "api/call.h"
#include "api/row_shares.h"
#include "io/format/memory.h"
#include "src/inference/sample_plan.h"

typedef struct {
    cs_inference inference;
    int threads;
} cs_library_settings;

// All that binding and predicting make. Running out of memory drops it as a whole.
typedef struct {
    cs_memory_data arrays;
    climseg_layout layout; // without steps while nothing is bound
    bool judged, warned_of_holes;

    // These two serve the next binding too, if its grid is the same.
    cs_sample_plan plan; // on the ranks that run the network
    void *cuda_context;

    cs_allocation *fields; // by dataset
    float **field_data;
    cs_allocation verdict, sums;

    // With more than one rank.
    cs_row_shares shares;
    cs_allocation own_fields, own_labels, own_probabilities, whole_plane;
    cs_allocation whole_labels, whole_probabilities; // on the first
} cs_binding_state;

struct climseg_model {
    cs_ledger opened, bound; // the first has this very struct
    atomic_flag busy;
    climseg_log *log;
    void *log_context;

    cs_library_settings settings;
    bool parts_given; // by --spatial-partitions
    cs_world world;
    cs_groups groups; // its `band` has the ranks that run the network, and on the others no size
    int parts;        // how many those are
    cs_predictor predictor;
    climseg_description description;
    cs_binding_state work;
};

// Runs `work` with the ledger `bound`. Collective.
climseg_status cs_call_on_model(climseg_model *model, bool computes,
                                bool (*work)(void *context, cs_error *error), void *context);

// Within a call: ends the binding, and releases the plan too.
void cs_model_unbind(climseg_model *model);

// Within a call: while the ranks that run the network work among themselves.
void cs_enter_network_ranks(const climseg_model *model);
void cs_leave_network_ranks(void);

#endif
