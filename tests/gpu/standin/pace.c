// The paced mode, which shows how well the host feeds a device. A pass takes a set time and costs the host
// nothing, and a transfer takes as long as on PCIe. No network is computed: every prediction is one picture.
#include "gpu/kernels/all.h"
#include "tests/gpu/standin/standin.h"

#include <stdio.h>
#include <time.h>

enum { MOST_TARGETS = 256 };

static struct {
    double pass_seconds;
    long passes;
    const void *written[MOST_TARGETS];
    int written_count;
} pace;

__attribute__((constructor)) static void read_pace(void) {
    pace.pass_seconds = 1e-3 * (double)standin_setting("STANDIN_PACE_MS", 0);
}

__attribute__((destructor)) static void report_busy_time(void) {
    if (standin_has_pace())
        fprintf(stderr, "stand-in: %ld passes, busy for %.3f s\n", pace.passes,
                (double)pace.passes * pace.pass_seconds);
}

bool standin_has_pace(void) {
    return pace.pass_seconds > 0;
}

// The self-check at a program's start needs true results. Its back ends are the newest, and small.
bool standin_skips_work(void) {
    return standin_has_pace() && standin_bytes_since_newest_stream() > 8 << 20;
}

double standin_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void standin_wait_until(double time, bool sleeps) {
    const struct timespec end = {(time_t)time, (long)(1e9 * (time - floor(time)))};
    while (standin_now() < time)
        if (sleeps)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

bool standin_first_write(const void *target) {
    for (int i = 0; i < pace.written_count; i++)
        if (pace.written[i] == target)
            return false;
    STANDIN_REQUIRE(pace.written_count < MOST_TARGETS);
    pace.written[pace.written_count++] = target;
    return true;
}

// Patches cover a twentieth of the grid, and the low bits are noise, so both the mask and the probabilities
// take as long to deflate as real ones.
static void paint_probabilities(const cs_planes *sums) {
    for (int row = 0; row < sums->rows; row++)
        for (int column = 0; column < sums->width; column++) {
            const size_t pixel = (size_t)row * sums->width + column;
            const float wave = sinf(0.05F * (float)row + 0.02F * (float)column) * sinf(0.03F * (float)column);
            const float storm = 1 / (1 + expf(12 * (0.8F - wave)));
            for (int c = 0; c < sums->count; c++)
                sums->data[c * cs_planes_pixels(sums) + pixel] = c == 0                 ? 1 - storm
                                                                 : c == sums->count - 1 ? 0.999F * storm
                                                                                        : 0.001F * storm;
        }
}

bool standin_pace_kernel(const cs_launch *launch) {
    if (launch->kernel == CS_KERNEL_finish_loss) {
        const cs_loss_arguments *loss = &launch->arguments.loss;
        const int scored = loss->pass->labelled ? loss->pass->samples : 0;
        loss->score->loss_sum += scored;
        loss->score->samples += scored;
        pace.passes++;
        standin_spend(pace.pass_seconds);
    }
    if (launch->kernel != CS_KERNEL_choose || !standin_first_write(launch->arguments.choice.mask))
        return false;
    paint_probabilities(&launch->arguments.choice.sums);
    return true;
}
