#include "io/layout/source.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/vocabulary.h"
#include "io/file/files.h"
#include "io/format/formats.h"
#include "io/format/memory.h"
#include "io/format/netcdf.h"
#include "io/layout/cf_layout.h"
#include "io/layout/hdf5_layouts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// A source knows nothing of the other sources and ranks, so it leaves them most of the room.
enum { OWN_CACHE_SHARERS = 8 };

static bool open_layout(cs_source *source, cs_error *error) {
    cs_store *store = &source->store;
    if (store->memory)
        return cs_open_cf_layout(source, &cs_memory_format, error);
    const cs_file_format *format = cs_format_of(store, error);
    if (!format || (format == &cs_netcdf_format && !cs_netcdf_open_hdf5(store, error)))
        return false;
    if (store->hdf5 < 0 || !cs_hdf5_exists(store->hdf5, "climate"))
        return cs_open_cf_layout(source, format, error);
    cs_hdf5_lock();
    const bool ok = cs_open_hdf5_layout(source, error);
    cs_hdf5_unlock();
    return ok;
}

void cs_source_borrow_cache(cs_source *source, cs_chunk_cache *cache) {
    if (source->cache_bytes == 0)
        return;
    if (source->owns_cache)
        cs_chunk_cache_destroy(source->cache);
    source->owns_cache = false;
    source->cache = cache;
    source->kept_share = cs_chunk_cache_prepare(cache, source->cache_bytes);
}

static void make_own_cache(cs_source *source) {
    for (int k = 0; k < source->channel_count; k++)
        if (source->channels[k].plane.array)
            source->cache_bytes += cs_plane_cache_bytes(&source->channels[k].plane) *
                                   (source->channels[k].levels ? source->channels[k].levels->count : 1);
    for (int set = 0; set < source->label_sets; set++)
        source->cache_bytes += cs_plane_cache_bytes(&source->labels[set]);
    if (source->cache_bytes > 0) {
        cs_source_borrow_cache(source, cs_chunk_cache_create(cs_chunk_cache_share(OWN_CACHE_SHARERS)));
        source->owns_cache = true;
    }
}

cs_source *cs_source_open(const char *path, const cs_channels *channels, const cs_reading *reading,
                          cs_source_detail detail, cs_error *error) {
    cs_source *source = cs_alloc(1, sizeof *source);
    source->detail = detail;
    source->reading = reading ? *reading : (cs_reading){0};
    source->run = cs_run_from_path(path);
    source->channel_count = channels ? channels->count : 0;
    source->channels = cs_alloc((size_t)source->channel_count + 1, sizeof *source->channels);
    for (int k = 0; k < source->channel_count; k++) {
        cs_source_channel *channel = &source->channels[k];
        memcpy(channel->name, channels->names[k], CS_CHANNEL_NAME_SIZE);
        memcpy(channel->origin, channels->names[k], CS_CHANNEL_NAME_SIZE);
        snprintf(channel->units, CS_CHANNEL_NAME_SIZE, "%s", cs_units_of(channel->name));
        channel->position = -1;
    }
    source->matches = cs_copy_text("");
    source->inventory = cs_copy_text("");
    source->not_offered = cs_copy_text("");
    source->offered = detail == CS_OFFER ? cs_alloc(1, sizeof *source->offered) : NULL;

    if (source->reading.memory)
        source->store = cs_store_of_memory(source->reading.memory, path);
    bool ok = source->reading.memory || cs_store_open(&source->store, path, error);
    if (ok) {
        errno = 0;
        cs_hdf5_take_passing_errno();
        ok = open_layout(source, error);
        // Else an optional part that could not be read would count as absent.
        int trouble = cs_hdf5_take_passing_errno();
        if (trouble) {
            ok = cs_fail(error, "%s: cannot read it: %s; check the file system", path, strerror(trouble));
            errno = trouble;
        }
    }
    if (!ok) {
        int cause = errno;
        cs_source_close(source);
        errno = cause;
        return NULL;
    }
    if (source->steps == 1 && source->times[0].calendar == CS_NO_TIME)
        source->times[0] = cs_time_from_name(cs_path_name(path));
    for (int k = 0; k < source->channel_count; k++) {
        cs_source_channel *channel = &source->channels[k];
        channel->plausible = cs_plausible_values(channel->name, channel->units, !channel->units_assumed);
    }
    make_own_cache(source);
    return source;
}

void cs_source_close(cs_source *source) {
    if (!source)
        return;
    for (int i = 0; i < source->array_count; i++) {
        if (source->cache)
            cs_chunk_cache_forget(source->cache, source->arrays[i]);
        cs_array_close(source->arrays[i]);
        free(source->arrays[i]);
    }
    if (source->owns_cache)
        cs_chunk_cache_destroy(source->cache);
    cs_store_close(&source->label_store);
    cs_store_close(&source->store);
    cs_grid_free(&source->grid);
    free(source->arrays);
    free(source->times);
    free(source->intervals);
    free(source->stored_steps);
    cs_mesh_release(source->mesh);
    for (int k = 0; k < source->channel_count; k++) {
        free(source->channels[k].levels);
        free(source->channels[k].summed_seconds);
    }
    free(source->channels);
    free(source->labels);
    free(source->label_origin);
    free(source->matches);
    free(source->inventory);
    free(source->not_offered);
    free(source->offered);
    free(source->ranges.values);
    free(source->packing.values);
    free(source);
}
