#include "io/layout/cf_labels.h"

#include "core/net/objective.h"
#include "core/networks/network.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { UNKNOWN = -1, BACKGROUND, CYCLONE, RIVER };

static bool has_word(const char *meaning, const char *words) {
    char copy[CS_ATTRIBUTE_SIZE], *rest = copy;
    snprintf(copy, sizeof copy, "%s", meaning);
    for (const char *word; (word = strsep(&rest, "_-"));)
        if (cs_word_in_list(word, words))
            return true;
    return false;
}

static int class_of_meaning(const char *meaning) {
    if (has_word(meaning, "missing unlabelled unlabeled"))
        return CS_UNLABELLED;
    if (has_word(meaning, "no not non none neither background bg outside absent"))
        return BACKGROUND;
    const bool cyclone = has_word(meaning, "tc tcs cyclone cyclones hurricane typhoon") &&
                         !strcasestr(meaning, "extra"),
               river = has_word(meaning, "ar ars river rivers");
    return cyclone == river ? UNKNOWN : river ? RIVER : CYCLONE;
}

// 0 if it names none, and UNKNOWN if that is no class.
static int class_of_option(const char *option) {
    const char *equals = option ? strchr(option, '=') : NULL;
    if (!equals)
        return 0;
    char *end;
    const long number = strtol(equals + 1, &end, 10), named = *end ? class_of_meaning(equals + 1) : number;
    return named > 0 && named < CS_MAX_CLASSES ? (int)named : UNKNOWN;
}

bool cs_check_labels_option(const char *option, cs_error *error) {
    return !option || (option[0] && option[0] != '=' && class_of_option(option) != UNKNOWN) ||
           cs_fail_usage(
               error,
               "--labels: '%s' is no variable with a class; write it as ar_binary_tag=AR, with TC, AR "
               "or a number from 1 to %d",
               option, CS_MAX_CLASSES - 1);
}

int cs_cf_find_labels(const cs_header *file, const char *option) {
    char *name = option ? cs_format("%.*s", (int)strcspn(option, "="), option) : cs_copy_text("LABELS");
    int found = -1, best = 0;
    for (int id = 0; id < file->variable_count; id++) {
        const cs_variable *variable = &file->variables[id];
        const int rating = variable->lat_axis < 0                  ? 0
                           : strcmp(variable->path, name) == 0     ? 3
                           : strcasecmp(variable->path, name) == 0 ? 2
                                                                   : strcasecmp(variable->name, name) == 0;
        found = rating > best ? id : found;
        best = CS_MAX(best, rating);
    }
    free(name);
    return found;
}

bool cs_cf_label_codes(const cs_header *file, int variable, const char *option, cs_label_codes *codes,
                       cs_error *error) {
    const cs_attribute_numbers flags = cs_header_numbers(file, variable, "flag_values");
    char meanings[CS_ATTRIBUTE_SIZE], *rest = cs_header_text(file, variable, "flag_meanings", meanings),
                                      *state;
    const char *unknown = NULL;
    bool names_storm = false, renumbers = false;
    *codes = (cs_label_codes){0};
    for (const char *meaning; codes->count < CS_ATTRIBUTE_NUMBERS && (meaning = strtok_r(rest, " ,", &state));
         rest = NULL) {
        const float value = flags.count > 1 || (flags.count == 1 && flags.values[0] != 0)
                                ? (float)flags.values[codes->count]
                                : (float)codes->count;
        int class_id = class_of_meaning(meaning);
        names_storm |= class_id == CYCLONE || class_id == RIVER;
        unknown = class_id == UNKNOWN && (value == CYCLONE || value == RIVER) ? meaning : unknown;
        if (class_id == UNKNOWN)
            class_id = value >= 0 && value < CS_MAX_CLASSES ? (int)value : CS_MAX_CLASSES;
        renumbers |= (float)class_id != value;
        codes->highest_class =
            class_id < CS_MAX_CLASSES ? CS_MAX(codes->highest_class, class_id) : codes->highest_class;
        codes->values[codes->count] = value;
        codes->classes[codes->count++] = (uint8_t)class_id;
    }
    if (names_storm && renumbers && (unknown || (flags.count > 1 && flags.count != codes->count)))
        return cs_fail(
            error,
            "%s: the flag_meanings of %s %s%s, so its classes are unclear; correct them, for example with "
            "ncatted",
            file->path, file->variables[variable].path,
            unknown ? "have a storm's number for " : "do not match its flag_values", unknown ? unknown : "");
    if (!names_storm || !renumbers)
        *codes = (cs_label_codes){.nonzero_class = names_storm ? 0 : CS_MAX(class_of_option(option), 0)};
    return true;
}
