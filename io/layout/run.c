#include "io/layout/run.h"

#include "core/base/memory.h"
#include "io/field/vocabulary.h"
#include "io/file/files.h"
#include "io/format/header.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static int64_t key_of(const char *name) {
    return name[0] ? (int64_t)(cs_name_key(name) >> 3 << 2 | 2) : 0;
}

static int64_t experiment_key_of(const char *name) {
    return key_of(name) | (strcasestr(name, "hist") != NULL);
}

// "r1i1p1" or "r1i1p1f1"
static bool is_variant(const char *word) {
    int parts = 0;
    for (; parts < 4 && *word == "ripf"[parts] && isdigit((unsigned char)word[1]); parts++)
        word += 1 + strspn(word + 1, "0123456789");
    return parts >= 3 && !*word;
}

cs_model_run cs_run_from_path(const char *path) {
    enum { MOST_WORDS = 16, TABLE = 1, EARLIEST_VARIANT = 4 };
    cs_model_run run = {0};
    char *copy = cs_copy_text(path), *rest = copy;
    for (char *name; (name = strsep(&rest, "/"));) {
        const char *words[MOST_WORDS];
        for (int count = 0; count < MOST_WORDS && (words[count] = strsep(&name, "_.")); count++) {
            // Fields that never change, such as the orography, belong to every member.
            if (!is_variant(words[count]) || strcmp(words[count], "r0i0p0") == 0)
                continue;
            run = (cs_model_run){.member = key_of(words[count])};
            if (count >= EARLIEST_VARIANT)
                run = (cs_model_run){key_of(words[count - 2]), run.member,
                                     experiment_key_of(words[count - 1]), key_of(words[TABLE])};
        }
    }
    free(copy);
    return run;
}

// The first of these attributes that the file has.
static const char *first_text(const cs_header *header, const char *const *names,
                              char text[CS_ATTRIBUTE_SIZE]) {
    while (*names && !cs_header_text(header, CS_GLOBAL, *names, text)[0])
        names++;
    return text;
}

static const char *name_of_member(const cs_header *header, char text[CS_ATTRIBUTE_SIZE]) {
    static const char *const LABELS[] = {"variant_label", "driving_variant_label",
                                         "driving_model_ensemble_member", "member_id", NULL};
    if (first_text(header, LABELS, text)[0])
        return text;
    const cs_attribute_numbers realization = cs_header_numbers(header, CS_GLOBAL, "realization");
    if (realization.count && realization.values[0] != 0)
        snprintf(text, CS_ATTRIBUTE_SIZE, "r%gi%gp%g", realization.values[0],
                 cs_header_numbers(header, CS_GLOBAL, "initialization_method").values[0],
                 cs_header_numbers(header, CS_GLOBAL, "physics_version").values[0]);
    for (int id = 0; !text[0] && id < header->variable_count; id++) {
        const cs_variable *variable = &header->variables[id];
        if (!cs_word_in_list(variable->name, "number realization member member_id ensemble_member"))
            continue;
        double *number = cs_header_values(header, id, 1, true);
        if (number)
            snprintf(text, CS_ATTRIBUTE_SIZE, "%g", *number);
        else if (variable->holds == CS_TEXTS &&
                 (variable->rank == 0 || (variable->rank == 1 && variable->axes[0]->length == 1)))
            cs_header_text_value(header, id, 0, text);
        free(number);
    }
    return text;
}

void cs_run_from_header(const cs_header *header, cs_model_run *run) {
    char text[CS_ATTRIBUTE_SIZE];
    if (!run->model)
        run->model = key_of(
            first_text(header, (const char *[]){"source_id", "driving_model_id", "model_id", NULL}, text));
    if (!run->experiment)
        run->experiment =
            experiment_key_of(first_text(header, (const char *[]){"experiment_id", "case", NULL}, text));
    if (!run->member)
        run->member = key_of(name_of_member(header, text));
    if (!run->table)
        run->table = key_of(cs_header_text(header, CS_GLOBAL, "table_id", text));
}

static bool differ(int64_t a, int64_t b) {
    return a && b && a != b;
}

const char *cs_runs_differ(const cs_model_run *a, const cs_model_run *b) {
    return differ(a->model, b->model)             ? "models"
           : differ(a->member, b->member)         ? "ensemble members"
           : differ(a->experiment, b->experiment) ? "experiments"
                                                  : NULL;
}

bool cs_run_may_continue(const cs_model_run *a, const cs_model_run *b) {
    return !differ(a->model, b->model) && !differ(a->member, b->member) &&
           (!differ(a->experiment, b->experiment) || (a->experiment ^ b->experiment) & 1);
}
