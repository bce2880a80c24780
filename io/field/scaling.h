// The inner loop of reading and of normalisation. Both use it, so they agree bit for bit.
#ifndef CS_IO_FIELD_SCALING_H
#define CS_IO_FIELD_SCALING_H

#include <math.h>
#include <stdint.h>

// Compiles a loop for AVX2 as well, chosen at run time.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define CS_READER_LOOP __attribute__((target_clones("avx2", "default"), optimize("no-trapping-math")))
#else
#define CS_READER_LOOP
#endif

// A value becomes (value - shift) * factor, and a missing one `fill`.
typedef struct {
    float shift, factor, fill;
} cs_scaling;

enum { CS_MAX_MISSING_VALUES = 4 };

typedef struct {
    float missing[CS_MAX_MISSING_VALUES]; // stored values that stand for none; NaN where unused
    float valid_min, valid_max;           // stored values beyond these stand for none too
    double scale, offset;                 // from stored to physical values
} cs_encoding;

#define CS_PLAIN_ENCODING ((cs_encoding){{NAN, NAN, NAN, NAN}, -INFINITY, INFINITY, 1, 0})

// One value, in double precision: NaN if it is missing.
double cs_decode_value(const cs_encoding *encoding, double stored);

// What decoding has met.
typedef struct {
    int64_t missing; // or not finite
    float min, max;  // of the other physical values
} cs_decoded;

#define CS_NOTHING_DECODED ((cs_decoded){0, INFINITY, -INFINITY})

// Turns a run of stored values into physical ones, scales them, and adds to `met`. The run is one of `total`
// values being written: if those are many they bypass the cache, and other threads are sure to see them only
// after cs_decode_finish. With a `total` of 0, `to` may be `stored`.
void cs_decode(const float *stored, int count, const cs_encoding *encoding, cs_scaling scaling, int64_t total,
               float *to, cs_decoded *met);
void cs_decode_finish(void);

#endif
