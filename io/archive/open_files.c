#include "io/archive/open_files.h"

#include "io/archive/input_identity.h"

#include <errno.h>
#include <stdlib.h>

enum { SLOTS_A_SERIES = 16, MOST_SLOTS = 64 }; // a NetCDF-4 file takes three descriptors

typedef struct {
    cs_source *source;
    int64_t file, last_use;
    int users;
} slot;

struct cs_open_files {
    const cs_data_archive *archive;
    const cs_channels *channels;
    cs_source_detail detail;
    cs_chunk_cache *chunks;
    int slot_count;

    pthread_mutex_t mutex; // guards what follows
    slot slots[MOST_SLOTS];
    int64_t uses;
    int64_t doubted_uses; // a file that was last used before this is checked again
};

cs_open_files *cs_open_files_create(const cs_data_archive *archive, const cs_channels *channels,
                                    cs_source_detail detail, cs_chunk_cache *chunks, int series) {
    cs_open_files *files = cs_alloc(1, sizeof *files);
    *files = (cs_open_files){archive,
                             channels,
                             detail,
                             chunks,
                             CS_MIN(SLOTS_A_SERIES * series, MOST_SLOTS),
                             .mutex = PTHREAD_MUTEX_INITIALIZER};
    return files;
}

void cs_open_files_destroy(cs_open_files *files) {
    if (!files)
        return;
    for (int i = 0; i < files->slot_count; i++)
        cs_source_close(files->slots[i].source);
    pthread_mutex_destroy(&files->mutex);
    free(files);
}

// The mutex is held.
static cs_source *use_open(cs_open_files *files, int64_t file, bool *doubted) {
    for (slot *own = files->slots; own < files->slots + files->slot_count; own++) {
        if (own->source && own->file == file) {
            *doubted = own->last_use <= files->doubted_uses;
            own->users++;
            own->last_use = ++files->uses;
            return own->source;
        }
    }
    return NULL;
}

// Puts a source in the place of the one that has been idle longest, and returns what is to be closed.
static cs_source *keep_open(cs_open_files *files, int64_t file, cs_source *source) {
    slot *oldest = NULL;
    for (slot *own = files->slots; own < files->slots + files->slot_count; own++)
        if (own->users == 0 && (!oldest || own->last_use < oldest->last_use))
            oldest = own;
    if (!oldest)
        return NULL;
    cs_source *evicted = oldest->source;
    *oldest = (slot){source, file, ++files->uses, 1};
    return evicted;
}

static bool is_as_listed(const cs_source *source, const cs_data_file *listed, cs_error *error) {
    if (!source->store.memory && !cs_input_is_unchanged(source->store.path, &listed->identity)) {
        cs_store_fail_changed(&source->store, error);
        return false;
    }
    return (source->steps == listed->steps && source->grid.height == listed->height &&
            source->grid.width == listed->width) ||
           cs_fail(error,
                   "%s: it now has %d steps of %d x %d, not %d of %d x %d as listed; start again, after "
                   "climseg-data stats if the folder has a stats.h5",
                   source->store.path, source->steps, source->grid.height, source->grid.width, listed->steps,
                   listed->height, listed->width);
}

const cs_source *cs_open_files_acquire(cs_open_files *files, int64_t file, cs_error *error) {
    pthread_mutex_lock(&files->mutex);
    bool doubted;
    cs_source *source = use_open(files, file, &doubted);
    pthread_mutex_unlock(&files->mutex);
    const cs_data_file *listed = &files->archive->index.files[file];
    if (source && doubted && !is_as_listed(source, listed, error)) {
        cs_open_files_release(files, source, true);
        return NULL;
    }
    if (source)
        return source;
    source = cs_data_archive_source(files->archive, listed->name, files->channels, files->detail, error);
    if (!source || !is_as_listed(source, listed, error)) {
        cs_source_close(source);
        errno = 0; // opening has been retried already
        return NULL;
    }
    cs_source_borrow_cache(source, files->chunks);
    pthread_mutex_lock(&files->mutex);
    // Another thread may have been faster, and two sources would each inflate the chunks.
    cs_source *twin = use_open(files, file, &doubted),
              *spare = twin ? source : keep_open(files, file, source);
    pthread_mutex_unlock(&files->mutex);
    cs_source_close(spare);
    return twin ? twin : source;
}

void cs_open_files_release(cs_open_files *files, const cs_source *source, bool failed) {
    const int cause = errno;
    pthread_mutex_lock(&files->mutex);
    for (slot *own = files->slots; source && own < files->slots + files->slot_count; own++) {
        if (own->source == source) {
            own->users--;
            if (failed) {
                own->file = -1;
                own->last_use = 0;
            }
            source = NULL;
        }
    }
    pthread_mutex_unlock(&files->mutex);
    cs_source_close((cs_source *)source);
    errno = cause;
}

void cs_open_files_doubt(cs_open_files *files) {
    pthread_mutex_lock(&files->mutex);
    files->doubted_uses = files->uses;
    pthread_mutex_unlock(&files->mutex);
}
