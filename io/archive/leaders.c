#include "io/archive/leaders.h"

#include <stdlib.h>
#include <string.h>

// The best comes first.
typedef enum { INSTANTS, SURFACE_PRESSURE, MEANS, STATIC, NOT_HELD } suitability;

// The surface pressure may come with every variable on hybrid levels.
static suitability suitability_of(const cs_data_archive *archive, const cs_recipe *recipe, int part) {
    const cs_index *index = &archive->index;
    int kinds = 0;
    for (int kind = 0; kind < archive->kind_count; kind++)
        kinds += cs_file_holds(archive, recipe, archive->examples[kind], part);
    const bool may_be_shared = kinds > 1 && strcmp(cs_part_name(recipe, part), "PS") == 0;
    suitability best = NOT_HELD;
    for (int64_t file = 0; file < index->file_count && best > INSTANTS; file++) {
        if (!cs_file_holds(archive, recipe, file, part))
            continue;
        const cs_interval interval = cs_steps_of(index, file)->interval;
        const suitability own = cs_file_is_static(index, file)      ? STATIC
                                : interval.before && interval.after ? MEANS
                                : may_be_shared                     ? SURFACE_PRESSURE
                                                                    : INSTANTS;
        best = CS_MIN(best, own);
    }
    return best;
}

// The columns take the place of what is derived from them.
static int choose_part(const cs_data_archive *archive, const cs_recipe *recipe, bool needs_labels) {
    int best = -1;
    suitability least = NOT_HELD;
    for (int k = 0; k < recipe->fields.count; k++) {
        int part = recipe->derivations[k] == CS_AS_LENGTH ? recipe->integration.transport[0] : k;
        part = recipe->derivations[part] == CS_INTEGRATED ? recipe->integration.humidity : part;
        const suitability own = suitability_of(archive, recipe, part);
        best = own < least ? part : best;
        least = CS_MIN(least, own);
    }
    return best < 0 && needs_labels ? recipe->fields.count : best;
}

static void find_company(const cs_data_archive *archive, cs_leaders *leaders) {
    const cs_index *index = &archive->index;
    if (!memchr(leaders->leads, false, (size_t)index->file_count))
        return;
    const cs_timetable table =
        cs_timetable_of(index->files, index->file_count, index->samples, leaders->leads);
    for (int64_t file = 0; file < index->file_count; file++)
        leaders->accompanies[archive->kind_of[file]] |=
            !leaders->leads[file] &&
            ((table.count && cs_file_is_static(index, file)) ||
             cs_timetable_meets(&table, cs_steps_of(index, file), index->files[file].steps));
    free((void *)table.steps);
}

// Of the files that accompany none so far, those with this part, or with -1 all.
static void add_leaders(const cs_data_archive *archive, const cs_recipe *recipe, int part,
                        cs_leaders *leaders) {
    bool any = false;
    for (int64_t file = 0; file < archive->index.file_count; file++)
        if (!leaders->leads[file] && !leaders->accompanies[archive->kind_of[file]] &&
            (part < 0 || cs_file_holds(archive, recipe, file, part)))
            any = leaders->leads[file] = true;
    if (any)
        find_company(archive, leaders);
}

cs_leaders cs_choose_leaders(const cs_data_archive *archive, const cs_recipe *recipe, bool needs_labels,
                             bool optional) {
    cs_leaders leaders = {choose_part(archive, recipe, needs_labels),
                          cs_alloc((size_t)archive->index.file_count, sizeof(bool)),
                          cs_alloc((size_t)archive->kind_count, sizeof(bool))};
    add_leaders(archive, recipe, leaders.part, &leaders);
    for (int part = 0; optional && part < recipe->fields.count; part++)
        add_leaders(archive, recipe, part, &leaders);
    if (optional && !archive->selection.recursive)
        add_leaders(archive, recipe, -1, &leaders);
    return leaders;
}

void cs_leaders_free(cs_leaders *leaders) {
    free(leaders->leads);
    free(leaders->accompanies);
}
