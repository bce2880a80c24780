// Channel names and units.
#include "core/base/memory.h"
#include "io/field/channels.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = memcpy(cs_alloc(size + 1, 1), data, size);
    cs_channels channels = {0};
    cs_error error;
    // A stored name must be taken back as it is.
    if (cs_channels_add(&channels, text, &error) && (!cs_channels_add(&channels, channels.names[0], &error) ||
                                                     strcmp(channels.names[0], channels.names[1]) != 0))
        abort();
    cs_channel_flips_sign(text);
    cs_conversion conversion;
    if (cs_find_conversion(text, "", &conversion) && !cs_find_conversion(text, conversion.units, &conversion))
        abort();
    cs_find_conversion("hPa", cs_units_of(text), &conversion);
    free(text);
    return 0;
}
