// The walk through a GRIB file's sections and the check of its packing, which come before ecCodes.
#include "io/format/grib_packing.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool check_field(void *context, const cs_grib_place *place, cs_error *error) {
    size_t size;
    unsigned char *message = cs_grib_read(context, place, true, &size, error);
    if (!message)
        abort(); // the walk has found all its sections
    for (int64_t points = 12; points < 100000; points *= 57)
        cs_grib_packing_is_sound(message, place, points);
    free(message);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static int descriptor = -1;
    descriptor = descriptor < 0 ? memfd_create("grib", 0) : descriptor;
    if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) != (ssize_t)size)
        abort();
    cs_store store = {.path = "x.grib", .size = (int64_t)size, .descriptor = descriptor};
    cs_error error;
    if (cs_grib_starts(&store))
        cs_grib_walk(&store, check_field, &store, &error);
    return 0;
}
