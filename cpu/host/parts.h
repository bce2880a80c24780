// The parts of a host back end, for each other.
#ifndef CS_CPU_HOST_PARTS_H
#define CS_CPU_HOST_PARTS_H

#include "cpu/host/host.h"

// buffers.c
size_t cs_host_plan_buffers(const cs_host *host);
void cs_host_allocate_buffers(cs_host *host);
void cs_host_free_buffers(cs_host *host);
// Rounds a buffer of the tensor's shape to the precision in use.
void cs_host_round(const cs_host *host, float *buffer, int tensor);
// Fills it with NaN, if the host has `poison`. Takes NULL.
void cs_host_poison(const cs_host *host, float *buffer, int tensor);

// passes.c
// Fills the channels of one of the input's own rows, whose `pixels` hold zeros.
typedef void cs_row_loader(const void *context, int own_row, const cs_image *image, float *pixels);
void cs_host_load_input(const cs_host *host, int sample, cs_row_loader *load, const void *context);
// From the loaded input of the current pass to its logits.
bool cs_host_run_network(cs_host *host, cs_error *error);
bool cs_host_forward(cs_backend *self, const cs_input *samples, int count, cs_mode mode, cs_error *error);
bool cs_host_backward(cs_backend *self, bool last_pass, cs_error *error);

// channels.c; `layer` counts in the graph. Normalisation is collective over the bands.
// The `count` layers from `layer` on share their parameters and statistics.
// The first measures their sums in training, and the second applies the map that it has made.
void cs_host_make_map(cs_host *host, int layer, int count);
void cs_host_apply_map(cs_host *host, int layer, int count);
// Whether the map includes the ReLU.
bool cs_host_maps_activation(const cs_host *host, int layer);
// Turns the outputs' gradients into those of the sums: in place, or else added to those of tensors `inputs`.
void cs_host_map_backward(cs_host *host, int layer, int count, const int *inputs);
// Each thread has `count` sums, one thread's after another's. Both return the first thread's.
double *cs_host_clear_sums(const cs_host *host, size_t count);
double *cs_host_total_sums(const cs_host *host, size_t count);
void cs_host_add_bias_gradient(cs_host *host, int layer);

// primitives.c
void cs_host_run_primitive(cs_host *host, const cs_primitive *primitive);

// halo.c
struct cs_halo_plan *cs_host_plan_halos(const cs_host *host);
void cs_host_free_halos(struct cs_halo_plan *plan);
// Only starts the exchange: the next operation awaits it.
void cs_host_halo(cs_host *host, const cs_op *op);
// Before the backward pass of the operation that follows halo `op`, and after it.
void cs_host_expect_halo_backward(cs_host *host, const cs_op *op);
void cs_host_halo_backward(cs_host *host);

// update.c
struct cs_update_plan *cs_host_plan_update(const cs_graph *graph);
void cs_host_free_update(struct cs_update_plan *plan);
bool cs_host_update(cs_backend *self, cs_update update, cs_error *error);
// To be called whenever the parameters change.
void cs_host_refresh_filters(cs_host *host);

#endif
