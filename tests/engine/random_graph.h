// Seeded networks of all operations, with any attributes, and their comparison with the reference.
#ifndef CS_TESTS_ENGINE_RANDOM_GRAPH_H
#define CS_TESTS_ENGINE_RANDOM_GRAPH_H

#include "src/engine/trial.h"

typedef struct {
    cs_definition definition;
    int height, width;
} random_graph;

enum { RANDOM_CHANNELS = 2, RANDOM_CLASSES = 3 };

// Seeds from these on draw mostly the patterns that the CPU fuses, the layers that it sweeps in a special
// way, or those that halve or double the grid.
enum { FUSABLE_SEEDS = 1 << 20, SPECIAL_SEEDS = 2 << 20, STRIDED_SEEDS = 3 << 20 };

// Beside the whole gradient's norm; see cs_deviation.
#define RANDOM_GRADIENT_FLOOR 1e-2

// One that fits its grid, and can be split into `parts` bands.
random_graph draw_graph(uint64_t seed, int parts);

typedef struct {
    int tried, failed, with_gradient;
} random_tally;

// Compares one graph with the reference, and prints any disagreement. `settings` has the kind and the
// precision.
void try_random_graph(cs_backend_factory *create, cs_backend_settings settings, uint64_t seed,
                      random_tally *tally);

// Whether all agreed, and nearly all had a gradient to agree on.
bool random_graphs_passed(const random_tally *tally);

// `usual`, unless CLIMSEG_RANDOM_GRAPHS asks for another number.
long random_graph_count(long usual);

// Two seeds in five get 16 bits.
cs_dtype random_precision(long seed);

#endif
