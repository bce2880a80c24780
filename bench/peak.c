// Prints the GFLOP/s that all threads reach in fused multiply-adds on registers alone: the best of many short
// tries.
#include <math.h>
#include <omp.h>
#include <stdio.h>

#ifdef __AVX512F__
enum { LANES = 16 };
#elif defined(__AVX__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { CHAINS = 12, STEPS = 2000000, TRIES = 100 };

typedef float vec __attribute__((vector_size(4 * LANES)));

static volatile float factor = 0.5F;

static float multiply_and_add(void) {
    const vec half = factor - (vec){0};
    vec sums[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = half * (float)chain;
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = sums[chain] * half + half;
    }
    float total = 0;
    for (int i = 0; i < CHAINS * LANES; i++)
        total += sums[i / LANES][i % LANES];
    return total;
}

int main(void) {
    double shortest = INFINITY, total = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        const double started = omp_get_wtime();
#pragma omp parallel reduction(+ : total)
        total += multiply_and_add();
        shortest = fmin(shortest, omp_get_wtime() - started);
    }
    printf("%.0f\n", 2e-9 * LANES * CHAINS * STEPS * omp_get_max_threads() / shortest);
    return !(total > 0);
}
