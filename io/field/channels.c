#include "io/field/channels.h"

#include "core/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const CAM5_NAMES[CS_CAM5_CHANNELS] = {"TMQ",    "U850",  "V850", "UBOT", "VBOT",  "QREFHT",
                                                         "PS",     "PSL",   "T200", "T500", "PRECT", "TS",
                                                         "TREFHT", "Z1000", "Z200", "ZBOT"};

const char *cs_cam5_name(int index) {
    return CAM5_NAMES[index];
}

int cs_cam5_index(const char *name) {
    for (int index = 0; index < CS_CAM5_CHANNELS; index++)
        if (strcasecmp(name, CAM5_NAMES[index]) == 0)
            return index;
    return -1;
}

static bool is_pressure(const char *text) {
    char *end;
    double level = strtod(text, &end);
    return level > 0 && level <= 1100 && (!*end || strcasecmp(end, "hPa") == 0);
}

static bool parse_name(const char *text, char name[CS_CHANNEL_NAME_SIZE], cs_error *error) {
    if (!text[0] || strlen(text) >= CS_CHANNEL_NAME_SIZE)
        return cs_fail_usage(error, "--channels: '%s' is no name of 1 to %d bytes; check it", text,
                             CS_CHANNEL_NAME_SIZE - 1);
    const char *at = strrchr(text, '@');
    if (at && (at == text || !is_pressure(at + 1)))
        return cs_fail_usage(error, "--channels: '%s' is no variable at a pressure in hPa; write it as u@850",
                             text);
    char *end;
    long number = strtol(text, &end, 10);
    if (!*end && number < 0)
        return cs_fail_usage(error, "--channels: %s is negative; indices count from 0", text);
    int index = *end ? cs_cam5_index(text) : number < CS_CAM5_CHANNELS ? (int)number : -1;
    snprintf(name, CS_CHANNEL_NAME_SIZE, "%s", index >= 0 ? CAM5_NAMES[index] : text);
    return true;
}

static bool parse_channel(const char *text, char name[CS_CHANNEL_NAME_SIZE], cs_error *error) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return parse_name(text, name, error);
    if (equals == text || !equals[1] || strchr(equals + 1, '='))
        return cs_fail_usage(error, "--channels: '%s' is no channel with its variable; write it as U850=u",
                             text);
    char *own = cs_format("%.*s", (int)(equals - text), text);
    const bool ok = parse_name(equals + 1, name, error) && parse_name(own, name, error);
    free(own);
    return ok;
}

bool cs_channels_add(cs_channels *channels, const char *text, cs_error *error) {
    if (channels->count == CS_MAX_CHANNELS)
        return cs_fail_usage(error, "--channels: at most %d channels can be read; name fewer",
                             CS_MAX_CHANNELS);
    const bool ok = parse_channel(text, channels->names[channels->count], error);
    channels->count += ok;
    return ok;
}

const char *cs_assigned_variable(const cs_assignments *assignments, const char *name) {
    const cs_meaning wanted = cs_meaning_of(name);
    for (int i = 0; i < assignments->count; i++) {
        char own[CS_CHANNEL_NAME_SIZE];
        const char *equals = strchr(assignments->texts[i], '=');
        if (!equals || !parse_channel(assignments->texts[i], own, &(cs_error){0}))
            continue;
        const cs_meaning meaning = cs_meaning_of(own);
        if (strcasecmp(own, name) == 0 || cs_same_meaning(&wanted, &meaning))
            return equals + 1;
    }
    return NULL;
}

void cs_channels_from_indices(cs_channels *channels, const int *indices, int count) {
    *channels = (cs_channels){.count = count};
    for (int i = 0; i < count; i++)
        snprintf(channels->names[i], CS_CHANNEL_NAME_SIZE, "%s", CAM5_NAMES[indices[i]]);
}

bool cs_channel_flips_sign(const char *name) {
    const cs_quantity *quantity = cs_meaning_of(name).quantity;
    return quantity ? quantity->meridional : cs_word_in_list(name, "latitude v100 100v V50M V2M");
}

int cs_channels_find(const cs_channels *channels, const char *name) {
    const cs_meaning meaning = cs_meaning_of(name);
    int found = -1;
    for (int k = 0; k < channels->count; k++) {
        const cs_meaning other = cs_meaning_of(channels->names[k]);
        if (strcasecmp(name, channels->names[k]) == 0)
            return k;
        found = found < 0 && cs_same_meaning(&meaning, &other) ? k : found;
    }
    return found;
}

void cs_channels_match(const cs_channels *ours, const cs_channels *theirs, int matches[CS_MAX_CHANNELS]) {
    bool any = false;
    for (int k = 0; k < ours->count; k++) {
        matches[k] = cs_channels_find(theirs, ours->names[k]);
        any |= matches[k] >= 0;
    }
    for (int k = 0; !any && ours->count == theirs->count && k < ours->count; k++)
        matches[k] = k;
}
