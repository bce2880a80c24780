// The matrix product that does nearly all the arithmetic, in all three directions.
#ifndef CS_CPU_TUNED_KERNELS_PRODUCT_H
#define CS_CPU_TUNED_KERNELS_PRODUCT_H

#include "cpu/tuned/kernels/lookahead.h"

// Where a plane is one register, 24 hold the sums of several planes, so that each scalar is loaded less
// often.
enum { PRODUCT_PLANES = PLANE_VECS == 1 ? 4 : 1, CHUNK_PLANES = PLANE_VECS == 1 ? 4 : 3 };

// result[r, p] (+)= sum over k of scalars[r, k] x planes[k, p]. Steps are in floats.
typedef struct {
    const float *scalars;
    size_t scalar_row_step, scalar_depth_step;
    const float *planes;
    size_t plane_step, plane_gap; // from one k to the next, and from one p
    int depth;
    float *result;
    size_t result_step, result_gap;
    bool accumulate;
    lookahead *ahead;
    ptrdiff_t next_planes; // from these to those of the next product, which are fetched meanwhile; or 0
} product;

enum { STEPS_A_FETCH = 4, PRODUCT_VECS = PRODUCT_PLANES * PLANE_VECS };

CS_INLINE size_t vec_offset(int v, size_t gap) {
    return v / PLANE_VECS * gap + v % PLANE_VECS * LANES;
}

CS_INLINE void add_step(vec sums[][PRODUCT_VECS], int rows, int vecs, const float *scalars, size_t row_step,
                        const float *planes, size_t gap) {
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < vecs; v++)
            sums[r][v] += scalars[r * row_step] * load(planes + vec_offset(v, gap));
    }
}

// `rows` and `count`, of planes, are constants, so that the sums stay in registers.
CS_INLINE void multiply_rows(const product *of, int first, int rows, int first_plane, int count) {
    const float *scalars = of->scalars + first * of->scalar_row_step,
                *planes = of->planes + first_plane * of->plane_gap;
    float *result = of->result + first * of->result_step + first_plane * of->result_gap;
    const int vecs = count * PLANE_VECS, fetches = count > 1 ? 2 : 1;
    vec sums[PRODUCT_ROWS][PRODUCT_VECS];
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < vecs; v++) {
            if (v % PLANE_VECS == 0)
                __builtin_prefetch(result + r * of->result_step + vec_offset(v, of->result_gap), 1);
            sums[r][v] = (vec){0};
        }
    }
    const ptrdiff_t next =
        of->next_planes ? of->next_planes + first / rows % count * (ptrdiff_t)of->plane_gap : 0;
    line_span fetch = take_lines(of->ahead, of->depth / STEPS_A_FETCH * fetches);
    for (int k = of->depth / STEPS_A_FETCH * fetches; k > 0; k--, fetch.address += fetch.step) {
        __builtin_prefetch((const void *)fetch.address, 0, 2);
        UNROLL
        for (int step = 0; step < STEPS_A_FETCH / fetches;
             step++, scalars += of->scalar_depth_step, planes += of->plane_step) {
            if (count > 1)
                __builtin_prefetch(planes + next, 0, 2);
            add_step(sums, rows, vecs, scalars, of->scalar_row_step, planes, of->plane_gap);
        }
    }
    for (int k = of->depth % STEPS_A_FETCH; k > 0;
         k--, scalars += of->scalar_depth_step, planes += of->plane_step)
        add_step(sums, rows, vecs, scalars, of->scalar_row_step, planes, of->plane_gap);
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < vecs; v++) {
            float *to = result + r * of->result_step + vec_offset(v, of->result_gap);
            store(to, of->accumulate ? load(to) + sums[r][v] : sums[r][v]);
        }
    }
}

// `count` is a constant. An odd number of rows is rounded up: the matrices have room for that.
CS_INLINE void multiply_planes(const product *of, int rows, int first_plane, int count) {
    const int most = count <= 2 ? PRODUCT_ROWS : 2 * PRODUCT_ROWS / count;
    int done = 0;
    // Two rows alone cannot keep the processor busy, so the rest is rather left as 4 + 4.
    for (; rows - done >= most && (most != 6 || rows - done != 8); done += most)
        multiply_rows(of, done, most, first_plane, count);
    for (; rows - done > 2; done += 4)
        multiply_rows(of, done, 4, first_plane, count);
    if (rows > done)
        multiply_rows(of, done, 2, first_plane, count);
}

CS_INLINE void multiply(const product *of, int rows, int planes) {
    for (int done = 0, count; done < planes; done += count) {
        count = PRODUCT_PLANES == 1 ? 1 : planes - done == 5 ? 3 : CS_MIN(planes - done, PRODUCT_PLANES);
        if (count == 1)
            multiply_planes(of, rows, done, 1);
        else if (count == 2)
            multiply_planes(of, rows, done, CS_MIN(2, PRODUCT_PLANES));
        else if (count == 3)
            multiply_planes(of, rows, done, CS_MIN(3, PRODUCT_PLANES));
        else
            multiply_planes(of, rows, done, PRODUCT_PLANES);
    }
}

#endif
