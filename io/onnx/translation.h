// The state of reading an ONNX graph, which the translations of its operators share.
//
// A definition holds for every grid, while ONNX computes sizes with Shape and arithmetic, or has them as
// numbers. So the graph is followed on several grids at once, the probes, where every size is a plain number.
// What is the same on all of them may become an attribute. A size that differs must be an earlier layer's on
// all of them, and that layer then gives it. A file with a fixed grid has that one probe.
#ifndef CS_IO_ONNX_TRANSLATION_H
#define CS_IO_ONNX_TRANSLATION_H

#include "io/field/channels.h"
#include "io/onnx/fold.h"

enum { CS_PROBES = 32 };

typedef struct {
    int64_t on[CS_PROBES];
} cs_length;

// Over the probes that the graph still fits.
#define CS_EACH_PROBE(translation, probe)                                                                    \
    for (int(probe) = cs_next_probe(translation, 0); (probe) < CS_PROBES;                                    \
         (probe) = cs_next_probe(translation, (probe) + 1))

// A node of the definition to be. One that is changed is copied, and those that nothing reads are left out.
typedef struct {
    cs_node node;
    const Onnx__Node *origin;
    int *inputs, input_count;                // drafts
    cs_array parameters[CS_NODE_PARAMETERS]; // without data where there is none
    cs_length size[CS_AXES];
    bool global;
    bool sized; // a second input must yet be found to give it its size
} cs_draft;

// The rows or columns of a draft that a tensor shows. Slice, Pad and Concat change only this, and a window
// takes it for its padding. Beyond the draft's edges lie zeros, or the other end.
typedef struct {
    cs_length first, count;
    bool wraps, sliced;
} cs_view;

// What an axis of a tensor counts. The first two are CS_ROWS and CS_COLUMNS.
enum { CS_CHANNELS = CS_AXES, CS_SINGLE, CS_LAPS };

// What depends on the fields.
typedef struct {
    int draft, rank, roles[CS_ONNX_RANK];
    cs_view views[CS_AXES];
    // Columns that are laid round a circle of this width: already summed, or else in an axis of CS_LAPS.
    bool coiled;
    cs_length circle;
} cs_flow;

// A value of the graph: a flow, or a constant.
typedef struct {
    const char *name;
    int readers; // of more than its shape
    cs_flow *flow;
    cs_array *arrays; // one, or one for each probe if it `varies`
    bool varies;
} cs_value;

typedef struct {
    cs_onnx_pool *pool;
    cs_error *error;
    const char *folder; // see cs_onnx_parse
    bool own;           // climseg wrote the file
    uint32_t live;      // a bit for each probe that the graph fits so far
    double computed;
    cs_draft **drafts; // the first is the input
    int draft_count;

    // The network's input is (fields - shift) / span. `unscaled` is the value whose reader may add to that.
    double shift[CS_MAX_CHANNELS], span[CS_MAX_CHANNELS];
    const cs_value *unscaled;

    // The node in hand. Inputs that are left out are NULL.
    const Onnx__Node *node;
    cs_value *inputs[CS_MAX_NODE_INPUTS], *outputs[CS_MAX_NODE_INPUTS];
    cs_fold *fold;
    cs_call call;
    cs_array shapes[CS_MAX_NODE_INPUTS];
} cs_translation;

// Translates the node in hand, of whose inputs some are flows, and sets its outputs.
typedef bool cs_translate(cs_translation *t);

int cs_next_probe(const cs_translation *t, int from);
// Gives up the probes that are not among `fitting`. Fails with `why` if that leaves none.
bool cs_keep_probes(cs_translation *t, uint32_t fitting, const char *why);
// The probes on which they are equal.
uint32_t cs_where_equal(const cs_translation *t, const cs_length *a, const cs_length *b);
bool cs_lengths_equal(const cs_translation *t, const cs_length *a, const cs_length *b);
cs_length cs_length_of(int64_t everywhere);
// Whether it is one number on all probes, from 0 to the largest that any attribute takes.
bool cs_length_is_fixed(const cs_translation *t, const cs_length *length, int *value);

// The node in hand on that probe, or on any for reading its attributes. It lasts until the next such call.
const cs_call *cs_call_on(cs_translation *t, int probe);
const cs_call *cs_any_call(cs_translation *t);
// Fails unless that input is a constant which is the same on every grid.
bool cs_fixed_input(cs_translation *t, int input, cs_array *array);

// Of `operation`, with its input's channels and size. `input` may be CS_NONE.
cs_draft cs_draft_of(const cs_translation *t, const char *operation, int input);
// Gives up the probes on which it has no pixels. The flow shows all of it, as (1, channels, rows, columns).
bool cs_add_draft(cs_translation *t, cs_draft draft, cs_flow *flow);
bool cs_draft_is(const cs_draft *draft, const char *operation);

cs_length cs_extent(const cs_translation *t, const cs_flow *flow, int role);
// Whether its axes are these, but for the roles of axes of length 1. If so, it gets these roles.
bool cs_take_roles(const cs_translation *t, cs_flow *flow, int rank, const int *roles);
// Fails unless it is (1, channels, rows, columns).
bool cs_expect_picture(const cs_translation *t, cs_flow *flow);
// That input as a flow. A constant with one value for each channel becomes a parameter.
bool cs_flow_of_input(cs_translation *t, int input, cs_flow *flow);
bool cs_flow_of_vector(cs_translation *t, const cs_array *vector, cs_flow *flow);
// Sets the node's first output.
bool cs_give(cs_translation *t, const cs_flow *flow);
// The same for a new draft, whose axes lie as those of `like`.
bool cs_give_draft(cs_translation *t, cs_draft draft, const cs_flow *like);

#endif
