#include "core/base/base64.h"

#include "core/base/memory.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void cs_write_base64(FILE *out, const void *bytes, size_t count) {
    for (size_t at = 0; at < count; at += 3) {
        uint32_t bits = 0;
        for (size_t i = at; i < at + 3; i++)
            bits = bits << 8 | (i < count ? ((const uint8_t *)bytes)[i] : 0);
        for (size_t digit = 0; digit < 4; digit++)
            fputc(at + digit <= count ? DIGITS[bits >> (18 - 6 * digit) & 63] : '=', out);
    }
}

char *cs_base64_decode(const char *digits, size_t *bytes) {
    char *text = cs_alloc(strlen(digits) + 1, 1);
    size_t length = 0;
    uint32_t bits = 0;
    for (int waiting = 0; *digits && *digits != '='; digits++) {
        const char *digit = strchr(DIGITS, *digits);
        if (!digit && !isspace((unsigned char)*digits))
            break;
        if (!digit)
            continue;
        bits = bits << 6 | (uint32_t)(digit - DIGITS);
        waiting += 6;
        if (waiting >= 8) {
            waiting -= 8;
            text[length++] = (char)(bits >> waiting & 255);
        }
    }
    *bytes = length;
    if (!digits[strspn(digits, "= \n")])
        return text;
    free(text);
    return NULL;
}

char *cs_base64_to_text(const char *digits) {
    size_t bytes;
    char *text = cs_base64_decode(digits, &bytes);
    if (text && strlen(text) == bytes)
        return text;
    free(text);
    return NULL;
}
