#include "io/output/mask_origin.h"

#include "core/base/memory.h"
#include "io/file/hdf5.h"
#include "io/file/netcdf_path.h"
#include "io/file/overwrite.h"

#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_ATTRIBUTE = 1 << 20 };

static void read_attributes(int id, cs_mask_origin *origin) {
    int count = 0;
    nc_inq_natts(id, &count);
    origin->names = cs_alloc(count + 1, sizeof(char *));
    origin->values = cs_alloc(count + 1, sizeof(char *));
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1];
        nc_type type;
        size_t length;
        if (nc_inq_attname(id, NC_GLOBAL, i, name) != NC_NOERR ||
            nc_inq_att(id, NC_GLOBAL, name, &type, &length) != NC_NOERR || type != NC_CHAR ||
            length > LONGEST_ATTRIBUTE)
            continue;
        origin->names[origin->count] = cs_copy_text(name);
        origin->values[origin->count] = cs_alloc(length + 1, 1);
        nc_get_att_text(id, NC_GLOBAL, name, origin->values[origin->count++]);
    }
}

static cs_mask_maker find_maker(const cs_mask_origin *origin) {
    const char *format = cs_mask_origin_get(origin, "format");
    if (format && (strcmp(format, "climseg-event-ids") == 0 || strcmp(format, "climseg-climatology") == 0))
        return CS_MADE_BY_EVENTS;
    if (!format || strcmp(format, "climseg-mask") != 0)
        return CS_MADE_ELSEWHERE;
    if (cs_mask_origin_get(origin, "model_identity"))
        return CS_MADE_BY_PREDICT;
    return cs_mask_origin_get(origin, "label_thresholds") ? CS_MADE_BY_LABEL : CS_MADE_ELSEWHERE;
}

cs_mask_origin cs_mask_origin_read(const char *path) {
    cs_mask_origin origin = {.maker = CS_MADE_BY_NOTHING};
    if (!cs_holds_content(path))
        return origin;
    int id;
    cs_hdf5_lock();
    if (cs_netcdf_open(path, &id) == NC_NOERR) {
        read_attributes(id, &origin);
        nc_close(id);
        origin.maker = find_maker(&origin);
    } else if (access(path, R_OK) != 0) {
        origin.maker = CS_MADE_ELSEWHERE;
    }
    cs_hdf5_unlock();
    return origin;
}

void cs_mask_origin_free(cs_mask_origin *origin) {
    for (int i = 0; i < origin->count; i++) {
        free(origin->names[i]);
        free(origin->values[i]);
    }
    free((void *)origin->names);
    free((void *)origin->values);
    *origin = (cs_mask_origin){0};
}

const char *cs_mask_origin_get(const cs_mask_origin *origin, const char *name) {
    for (int i = 0; i < origin->count; i++)
        if (strcmp(origin->names[i], name) == 0)
            return origin->values[i];
    return NULL;
}

bool cs_mask_origin_has(const cs_mask_origin *origin, const cs_attribute *attributes) {
    for (; attributes->name; attributes++) {
        const char *value = cs_mask_origin_get(origin, attributes->name);
        if (!value || strcmp(value, attributes->value) != 0)
            return false;
    }
    return true;
}

cs_input_stamp cs_input_stamp_of(uint64_t key) {
    cs_input_stamp stamp;
    snprintf(stamp.text, sizeof stamp.text, "%016llx", (unsigned long long)key);
    return stamp;
}

bool cs_mask_origin_check(const cs_mask_origin *origin, const char *path, cs_mask_maker maker,
                          const char *input_stamp, const char *input_folder, cs_error *error) {
    static const char *const WHOSE[] = {[CS_MADE_BY_PREDICT] = "holds a model's predictions",
                                        [CS_MADE_BY_LABEL] = "holds the labels of climseg-data label",
                                        [CS_MADE_BY_EVENTS] = "is an output of climseg-events",
                                        [CS_MADE_ELSEWHERE] = "was not written by climseg"};
    if (origin->maker != CS_MADE_BY_NOTHING && origin->maker != maker)
        return cs_refuse_to_replace(path, WHOSE[origin->maker], error);
    const char *earlier = cs_mask_origin_get(origin, "input_folder");
    if (!cs_is_another_folder(earlier, input_folder) ||
        cs_mask_origin_has(origin, (cs_attribute[]){{"input_stamp", input_stamp}, {0}}))
        return true;
    char *why = cs_format("is the mask of another file of that name, in %s", earlier);
    cs_refuse_to_replace(path, why, error);
    free(why);
    return false;
}

bool cs_mask_origin_check_dates(const cs_mask_origin *origin, const char *path, const char *dates,
                                cs_error *error) {
    static const char TO[] = " to ";
    const char *earlier = cs_mask_origin_get(origin, "input_dates");
    if (!dates || origin->maker == CS_MADE_BY_NOTHING ||
        (earlier && strstr(earlier, TO) && strncmp(dates, earlier, strcspn(dates, " ")) <= 0 &&
         strcmp(strstr(dates, TO), strstr(earlier, TO)) >= 0))
        return true;
    char *why = cs_format("has the steps of %s, and would have only those of %s",
                          earlier ? earlier : "its whole input", dates);
    cs_refuse_to_replace(path, why, error);
    free(why);
    return false;
}
