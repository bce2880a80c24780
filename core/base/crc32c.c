#include "core/base/crc32c.h"

#include <pthread.h>

static uint32_t table[256];

static void fill_table(void) {
    const uint32_t castagnoli = 0x82F63B78;
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = (table[byte] >> 1) ^ (table[byte] & 1 ? castagnoli : 0);
    }
}

uint32_t cs_crc32c(const void *bytes, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ ((const unsigned char *)bytes)[i]) & 0xFF] ^ (crc >> 8);
    return ~crc;
}
