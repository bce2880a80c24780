#include "io/field/scaling.h"

#include <float.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

// Below this, a sample is still in the cache when it is used.
enum { CACHED_VALUES = 1 << 20 };

CS_READER_LOOP static void decode(const float *stored, int count, const cs_encoding *encoding,
                                  cs_scaling scaling, float *to, cs_decoded *met) {
    float scale = (float)encoding->scale, offset = (float)encoding->offset;
    float none_0 = encoding->missing[0], none_1 = encoding->missing[1];
    float none_2 = encoding->missing[2], none_3 = encoding->missing[3];
    float valid_min = encoding->valid_min, valid_max = encoding->valid_max, min = met->min, max = met->max;
    int missing = 0;
#pragma omp simd reduction(+ : missing) reduction(min : min) reduction(max : max)
    for (int i = 0; i < count; i++) {
        float raw = stored[i], value = raw * scale + offset;
        int absent = (raw == none_0) | (raw == none_1) | (raw == none_2) | (raw == none_3) |
                     (raw < valid_min) | (raw > valid_max) | !(fabsf(value) <= FLT_MAX);
        float scaled = (value - scaling.shift) * scaling.factor, known = absent ? NAN : value;
        to[i] = absent ? scaling.fill : scaled;
        missing += absent;
        // Comparisons with NaN are false, which leaves it out.
        min = known < min ? known : min;
        max = known > max ? known : max;
    }
    *met = (cs_decoded){met->missing + missing, min, max};
}

#ifdef __x86_64__
// The same with streaming stores, which spare the memory bus the reading of lines that are only overwritten.
// `to` is aligned to 32 bytes, and `count` a multiple of 8.
__attribute__((target("avx2"))) static void decode_past_cache(const float *stored, int count,
                                                              const cs_encoding *encoding, cs_scaling scaling,
                                                              float *to, cs_decoded *met) {
    __m256 scale = _mm256_set1_ps((float)encoding->scale), offset = _mm256_set1_ps((float)encoding->offset);
    __m256 valid_min = _mm256_set1_ps(encoding->valid_min), valid_max = _mm256_set1_ps(encoding->valid_max);
    __m256 none[CS_MAX_MISSING_VALUES], min = _mm256_set1_ps(met->min), max = _mm256_set1_ps(met->max);
    int nones = 0;
    for (int i = 0; i < CS_MAX_MISSING_VALUES; i++)
        if (!isnan(encoding->missing[i]))
            none[nones++] = _mm256_set1_ps(encoding->missing[i]);
    for (int i = 0; i < count; i += 8) {
        __m256 raw = _mm256_loadu_ps(stored + i), value = raw * scale + offset;
        __m256 size = _mm256_andnot_ps(_mm256_set1_ps(-0.0F), value);
        __m256 absent = _mm256_cmp_ps(size, _mm256_set1_ps(FLT_MAX), _CMP_NLE_UQ);
        absent = _mm256_or_ps(absent, _mm256_cmp_ps(raw, valid_min, _CMP_LT_OQ));
        absent = _mm256_or_ps(absent, _mm256_cmp_ps(raw, valid_max, _CMP_GT_OQ));
        for (int k = 0; k < nones; k++)
            absent = _mm256_or_ps(absent, _mm256_cmp_ps(raw, none[k], _CMP_EQ_OQ));
        __m256 scaled = (value - _mm256_set1_ps(scaling.shift)) * _mm256_set1_ps(scaling.factor);
        int absences = _mm256_movemask_ps(absent);
        if (absences) {
            scaled = _mm256_blendv_ps(scaled, _mm256_set1_ps(scaling.fill), absent);
            value = _mm256_or_ps(value, absent); // NaN, for which the two below give their second operand
            met->missing += __builtin_popcount((unsigned)absences);
        }
        min = _mm256_min_ps(value, min);
        max = _mm256_max_ps(value, max);
        _mm256_stream_ps(to + i, scaled);
    }
    float least = met->min, most = met->max;
    for (int lane = 0; lane < 8; lane++) {
        least = min[lane] < least ? min[lane] : least;
        most = max[lane] > most ? max[lane] : most;
    }
    met->min = least;
    met->max = most;
}
#endif

void cs_decode(const float *stored, int count, const cs_encoding *encoding, cs_scaling scaling, int64_t total,
               float *to, cs_decoded *met) {
    int done = 0;
#ifdef __x86_64__
    // Only whole cache lines are streamed.
    int head = (int)(-(uintptr_t)to % 64 / sizeof(float)), body = (count - head) / 16 * 16;
    if (total > CACHED_VALUES && body > 0 && __builtin_cpu_supports("avx2")) {
        if (head)
            decode(stored, head, encoding, scaling, to, met);
        decode_past_cache(stored + head, body, encoding, scaling, to + head, met);
        done = head + body;
    }
#else
    (void)total;
#endif
    if (done < count)
        decode(stored + done, count - done, encoding, scaling, to + done, met);
}

double cs_decode_value(const cs_encoding *encoding, double stored) {
    float raw = (float)stored;
    int absent = !isfinite(raw) || raw < encoding->valid_min || raw > encoding->valid_max;
    for (int i = 0; i < CS_MAX_MISSING_VALUES; i++)
        absent |= raw == encoding->missing[i];
    return absent ? NAN : stored * encoding->scale + encoding->offset;
}

void cs_decode_finish(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}
