#include "src/monitor/estimate.h"

#include <math.h>
#include <stdio.h>

void cs_print_estimate(double seconds, int64_t count, const char *what, int ranks) {
    const double whole = ceil(seconds);
    printf("Estimated time: %.0f:%02.0f:%02.0f for %lld %s on %d rank%s\n", floor(whole / 3600),
           fmod(floor(whole / 60), 60), fmod(whole, 60), (long long)count, what, ranks,
           ranks == 1 ? "" : "s");
}
