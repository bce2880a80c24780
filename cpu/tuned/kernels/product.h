// The matrix product that does nearly all the arithmetic, in all three directions.
#ifndef CS_CPU_TUNED_KERNELS_PRODUCT_H
#define CS_CPU_TUNED_KERNELS_PRODUCT_H

#include "cpu/tuned/kernels/lookahead.h"

// result[r] (+)= sum over k of scalars[r, k] x planes[k]. Steps are in floats.
typedef struct {
    const float *scalars;
    size_t scalar_row_step, scalar_depth_step;
    const float *planes;
    size_t plane_step;
    int depth;
    float *result;
    size_t result_step;
    bool accumulate;
    lookahead *ahead;
} product;

enum { STEPS_A_FETCH = 4 };

CS_INLINE void add_step(vec sums[][PLANE_VECS], int rows, const float *scalars, size_t row_step,
                        const float *plane) {
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < PLANE_VECS; v++)
            sums[r][v] += scalars[r * row_step] * load(plane + v * LANES);
    }
}

// `rows` is a constant, so that the sums stay in registers.
CS_INLINE void multiply_rows(const product *of, int first, int rows) {
    const float *scalars = of->scalars + first * of->scalar_row_step, *planes = of->planes;
    float *result = of->result + first * of->result_step;
    vec sums[PRODUCT_ROWS][PLANE_VECS];
    UNROLL
    for (int r = 0; r < rows; r++) {
        __builtin_prefetch(result + r * of->result_step, 1);
        UNROLL
        for (int v = 0; v < PLANE_VECS; v++)
            sums[r][v] = (vec){0};
    }
    line_span fetch = take_lines(of->ahead, of->depth / STEPS_A_FETCH);
    for (int k = of->depth / STEPS_A_FETCH; k > 0; k--, fetch.address += fetch.step) {
        __builtin_prefetch((const void *)fetch.address, 0, 2);
        UNROLL
        for (int step = 0; step < STEPS_A_FETCH;
             step++, scalars += of->scalar_depth_step, planes += of->plane_step)
            add_step(sums, rows, scalars, of->scalar_row_step, planes);
    }
    for (int k = of->depth % STEPS_A_FETCH; k > 0;
         k--, scalars += of->scalar_depth_step, planes += of->plane_step)
        add_step(sums, rows, scalars, of->scalar_row_step, planes);
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < PLANE_VECS; v++) {
            float *to = result + r * of->result_step + v * LANES;
            store(to, of->accumulate ? load(to) + sums[r][v] : sums[r][v]);
        }
    }
}

// An odd number of rows is rounded up: the matrices have room for that.
CS_INLINE void multiply(const product *of, int rows) {
    int done = 0;
    // Two rows alone cannot keep the processor busy, so the rest is rather left as 4 + 4.
    for (; rows - done >= PRODUCT_ROWS && (PRODUCT_ROWS != 6 || rows - done != 8); done += PRODUCT_ROWS)
        multiply_rows(of, done, PRODUCT_ROWS);
    for (; rows - done > 2; done += 4)
        multiply_rows(of, done, 4);
    if (rows > done)
        multiply_rows(of, done, 2);
}

#endif
