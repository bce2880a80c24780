// Winograd's F(4, 3), F(6, 3) and F(4, 5) (Lavin and Gray 2016): n outputs from span = n + kernel - 1
// products.
//
// The filter and the outputs are read as polynomials and evaluated at 0, at pairs of opposite nodes, and at
// infinity. In one dimension y = collect(evaluate(filter) x weight x spread(inputs)); a tile takes each
// step along both axes. Sizes are constants wherever these are called, so all loops unroll.
#ifndef CS_CPU_TUNED_KERNELS_WINOGRAD_H
#define CS_CPU_TUNED_KERNELS_WINOGRAD_H

#include "cpu/tuned/kernels/vector.h"

enum { MAX_SPAN = 8, MAX_PAIRS = 3, MAX_TAPS = 25 };

// Polynomials are in x^2, lowest term first.
typedef struct {
    float node[MAX_PAIRS];
    float all[MAX_PAIRS + 1];           // the product of (x^2 - node^2) over all pairs
    float others[MAX_PAIRS][MAX_PAIRS]; // the same without one pair
} node_set;

static const node_set nodes_of_4 = {{1}, {-1, 1}, {{1}}};

// Nodes near 1 keep rounding errors small.
#define TWO_PAIRS(p, q)                                                                                      \
    {                                                                                                        \
        {p, q}, {(p) * (p) * (q) * (q), -(p) * (p) - (q) * (q), 1}, {                                        \
            {-(q) * (q), 1}, {                                                                               \
                -(p) * (p), 1                                                                                \
            }                                                                                                \
        }                                                                                                    \
    }
static const node_set nodes_of_6 = TWO_PAIRS(0.625F, 1.5F);
static const node_set nodes_of_8 = {
    {0.5F, 1, 2}, {-1, 5.25F, -5.25F, 1}, {{4, -5, 1}, {1, -4.25F, 1}, {0.25F, -1.25F, 1}}};

CS_INLINE const node_set *nodes_of(int span) {
    return span == 4 ? &nodes_of_4 : span == 6 ? &nodes_of_6 : &nodes_of_8;
}

// The reciprocal of Lagrange's denominator for one of the span points.
static float point_weight(int span, int point) {
    const node_set *set = nodes_of(span);
    if (point == 0 || point == span - 1)
        return point == 0 ? 1 / set->all[0] : 1;
    const int pair = (point - 1) / 2;
    double square = (double)set->node[pair] * set->node[pair], others = 0;
    for (int term = span / 2 - 2; term >= 0; term--)
        others = others * square + set->others[pair][term];
    return (float)(1 / (2 * square * others));
}

CS_INLINE vec combine(const float *coefficients, int terms, const vec *values) {
    vec sum = values[2 * (terms - 1)];
    UNROLL
    for (int term = terms - 2; term >= 0; term--)
        sum += coefficients[term] * values[2 * term];
    return sum;
}

// From span inputs to span points.
CS_INLINE void spread(int span, const vec *in, vec *out) {
    const node_set *set = nodes_of(span);
    const int pairs = span / 2 - 1;
    out[0] = combine(set->all, pairs + 1, in);
    out[span - 1] = combine(set->all, pairs + 1, in + 1);
    UNROLL
    for (int pair = 0; pair < pairs; pair++) {
        vec odd = combine(set->others[pair], pairs, in + 1), even = combine(set->others[pair], pairs, in + 2);
        out[1 + 2 * pair] = even + set->node[pair] * odd;
        out[2 + 2 * pair] = even - set->node[pair] * odd;
    }
}

// From `terms` coefficients to span points.
CS_INLINE void evaluate(int span, int terms, const vec *in, vec *out) {
    out[0] = in[0];
    out[span - 1] = in[terms - 1];
    UNROLL
    for (int pair = 0; pair < span / 2 - 1; pair++) {
        const float node = nodes_of(span)->node[pair];
        vec halves[2] = {in[0], in[1]}; // the even terms, and the odd ones over the node
        float power = 1;
        UNROLL
        for (int term = 2; term < terms; term++) {
            power *= term % 2 ? 1 : node * node;
            halves[term % 2] += power * in[term];
        }
        out[1 + 2 * pair] = halves[0] + node * halves[1];
        out[2 + 2 * pair] = halves[0] - node * halves[1];
    }
}

// From span points to `terms` values: the transpose of evaluate.
CS_INLINE void collect(int span, int terms, const vec *in, vec *out) {
    UNROLL
    for (int pair = 0; pair < span / 2 - 1; pair++) {
        const vec halves[2] = {in[1 + 2 * pair] + in[2 + 2 * pair], in[1 + 2 * pair] - in[2 + 2 * pair]};
        float power = 1;
        UNROLL
        for (int term = 0; term < terms; term++) {
            if (pair > 0)
                out[term] += power * halves[term % 2];
            else if (term == 0 || term == terms - 1)
                out[term] = in[term ? span - 1 : 0] + power * halves[term % 2];
            else
                out[term] = power * halves[term % 2];
            power *= nodes_of(span)->node[pair];
        }
    }
}

typedef enum { SPREAD, EVALUATE, COLLECT } transform_step;

// Under a stride of 2, a filter of 3 falls apart. Its outer taps are a filter of 2 on every other pixel, for
// which F(3, 2) takes the first four points. Its middle tap meets the other three points as they are. That
// makes 7 products for 9.
enum { OUTER_POINTS = CS_STRIDED_TILE + 1, STRIDED_SPAN = OUTER_POINTS + CS_STRIDED_TILE };

// The middle tap's points share their filter.
CS_INLINE void transform_strided_filter(transform_step step, bool halves, const vec *in, vec *out) {
    const int first = halves ? 0 : 2, second = 2 - first;
    if (step == EVALUATE) {
        evaluate(OUTER_POINTS, 2, (vec[]){in[first], in[second]}, out);
        out[OUTER_POINTS] = in[1];
        return;
    }
    vec outer[2];
    collect(OUTER_POINTS, 2, in, outer);
    out[first] = outer[0];
    out[1] = in[OUTER_POINTS];
    out[second] = outer[1];
}

CS_INLINE void transform_strided_pixels(transform_step step, bool halves, const vec *in, vec *out) {
    vec outer[CS_STRIDED_TILE];
    if (step == SPREAD)
        spread(OUTER_POINTS, halves ? (const vec[]){in[0], in[2], in[4], in[6]} : in, out);
    else if (step == EVALUATE)
        evaluate(OUTER_POINTS, CS_STRIDED_TILE, halves ? in : (const vec[]){in[1], in[3], in[5]}, out);
    else
        collect(OUTER_POINTS, CS_STRIDED_TILE, in, outer);
    UNROLL
    for (int i = 0; i < CS_STRIDED_TILE; i++)
        if (step == SPREAD) {
            out[OUTER_POINTS + i] = in[halves ? 2 * i + 1 : i];
        } else if (step == EVALUATE) {
            out[OUTER_POINTS + i] = in[halves ? i : 2 * i];
        } else if (halves) {
            out[i] = outer[i] + in[OUTER_POINTS + i];
        } else {
            out[2 * i] = in[OUTER_POINTS + i];
            out[2 * i + 1] = outer[i];
        }
}

CS_INLINE void transform_line(transform_step step, cs_grid_ratio ratio, int span, int terms, const vec *in,
                              vec *out) {
    if (ratio != CS_SAME_GRID && span == STRIDED_SPAN)
        transform_strided_pixels(step, ratio == CS_HALVES_GRID, in, out);
    else if (ratio != CS_SAME_GRID)
        transform_strided_filter(step, ratio == CS_HALVES_GRID, in, out);
    else if (step == SPREAD)
        spread(span, in, out);
    else if (step == EVALUATE)
        evaluate(span, terms, in, out);
    else
        collect(span, terms, in, out);
}

// Takes one step along both axes of a square of one plane. `terms` is the side that is not the points'. The
// result's entries are `out_step` floats apart, row by row.
CS_INLINE void transform(transform_step step, cs_grid_ratio ratio, int span, int terms, const float *in,
                         size_t in_row_step, size_t in_column_step, float *out, size_t out_step) {
    const int ins = step == COLLECT ? span : terms, outs = step == COLLECT ? terms : span;
    vec between[MAX_SPAN][PLANE_VECS][MAX_SPAN], line[MAX_SPAN], result[MAX_SPAN];
    for (int column = 0; column < ins; column++, in += in_column_step) {
        UNROLL
        for (int v = 0; v < PLANE_VECS; v++) {
            UNROLL
            for (int row = 0; row < ins; row++)
                line[row] = load(in + row * in_row_step + v * LANES);
            transform_line(step, ratio, span, terms, line, result);
            UNROLL
            for (int row = 0; row < outs; row++)
                between[row][v][column] = result[row];
        }
    }
    for (int row = 0; row < outs; row++, out += outs * out_step) {
        UNROLL
        for (int v = 0; v < PLANE_VECS; v++) {
            transform_line(step, ratio, span, terms, between[row][v], result);
            UNROLL
            for (int column = 0; column < outs; column++)
                store(out + column * out_step + v * LANES, result[column]);
        }
    }
}

#endif
