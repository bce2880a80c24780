#include "io/file/claim.h"

#include "core/base/memory.h"
#include "core/base/ticker.h"
#include "core/base/world.h"
#include "io/file/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NAME_START ".claim-"
#define UNIQUE_PART "-XXXXXX-"

enum { HOST_SIZE = 64, KEYS_A_READ = 1024 };
enum { BEAT_MS = 1000, POLL_MS = 50, SILENCE_MS = 6000, DYING_MS = 1000 };

// The file's start, which is rewritten in place and so needs no room on the disk. The names' keys follow.
typedef struct {
    int64_t beats, count;
    int32_t locked; // whether the owner got its lock
    int32_t holds;  // whether it has found no rival, and gone ahead
} header;

struct cs_claim {
    struct cs_claim *next;
    char *path, *folder, host[HOST_SIZE + 1];
    int descriptor;
    uint64_t *keys; // rising
    int64_t count;
    bool locked, beating;
    atomic_bool holds;
    _Atomic int64_t beats;
    cs_ticker ticker;
};

// Another job's claim.
typedef struct {
    char *path;
    long pid;
    const char *host;
} rival;

static int compare_keys(const void *a, const void *b) {
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = POLL_MS * 1000000L}, NULL);
}

static header next_header(struct cs_claim *claim) {
    return (header){claim->beats++, claim->count, claim->locked, claim->holds};
}

// A missed beat does no harm to this job.
static void show_life(struct cs_claim *claim) {
    const header now = next_header(claim);
    if (cs_write_all_at(claim->descriptor, &now, sizeof now, 0))
        cs_sync_data(claim->descriptor);
}

static bool beat(void *context, double elapsed_s, bool stopping) {
    struct cs_claim *claim = context;
    if (stopping || elapsed_s == 0)
        return !stopping;
    if (access(claim->path, F_OK) != 0 && errno == ENOENT) {
        cs_error error;
        cs_error_set(&error, CS_EXIT_FAILED,
                     "%s was removed, or another job took it over while this one stood still; run the same "
                     "command again when no other job writes there",
                     claim->folder);
        cs_abort(&error);
    }
    show_life(claim);
    return true;
}

// Opens the file anew, since a network file system shows another node's writes only then.
static bool read_header(const rival *other, header *found) {
    int descriptor = open(other->path, O_RDONLY | O_CLOEXEC);
    bool ok = descriptor >= 0 && read(descriptor, found, sizeof *found) == sizeof *found;
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

// A job that is still writing its list may be overlooked, since it will find this one's.
static bool shares_a_name(const struct cs_claim *claim, const rival *other) {
    FILE *in = fopen(other->path, "rbe");
    if (!in)
        return false;
    bool shares = false, more = fseek(in, sizeof(header), SEEK_SET) == 0;
    while (more && !shares) {
        uint64_t keys[KEYS_A_READ];
        const size_t count = fread(keys, sizeof *keys, KEYS_A_READ, in);
        for (size_t i = 0; i < count && !shares; i++)
            shares = bsearch(&keys[i], claim->keys, claim->count, sizeof *keys, compare_keys) != NULL;
        more = count == KEYS_A_READ;
    }
    fclose(in);
    return shares;
}

typedef enum { ALIVE, DEAD, UNSURE } verdict;

// What can be told without waiting.
static verdict examine(const struct cs_claim *claim, const rival *other) {
    header found;
    const bool had_lock = read_header(other, &found) && found.locked;
    int descriptor = open(other->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT ? DEAD : UNSURE;
    const int refusal = flock(descriptor, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
    close(descriptor);
    if (refusal == EWOULDBLOCK)
        return ALIVE;
    if (strcmp(other->host, claim->host) != 0)
        return UNSURE;
    return (had_lock && !refusal) || (kill((pid_t)other->pid, 0) != 0 && errno == ESRCH) ? DEAD : UNSURE;
}

// Of two jobs that are both still asking, the one whose file's name sorts first stays.
static bool must_yield(const struct cs_claim *claim, const rival *other) {
    header first = {0}, now = {0};
    read_header(other, &first);
    const bool sorts_first = strcmp(cs_path_name(other->path), cs_path_name(claim->path)) < 0;
    for (int waited_ms = 0;; waited_ms += POLL_MS) {
        const verdict state = examine(claim, other);
        const bool beats = read_header(other, &now) && now.beats != first.beats;
        if (state == DEAD || (state == UNSURE && !beats && waited_ms >= SILENCE_MS))
            return false;
        // A job that has just been killed may take a moment to let go of its lock.
        const bool lives = beats || (state == ALIVE && waited_ms >= DYING_MS);
        if (lives && (now.holds || sorts_first || waited_ms >= 2 * SILENCE_MS))
            return true;
        pause_briefly();
    }
}

static bool parse_name(const char *name, rival *other) {
    if (strncmp(name, NAME_START, strlen(NAME_START)) != 0)
        return false;
    char *rest;
    other->pid = strtol(name + strlen(NAME_START), &rest, 10);
    if (other->pid <= 0 || strlen(rest) < strlen(UNIQUE_PART))
        return false;
    other->host = rest + strlen(UNIQUE_PART);
    return true;
}

static bool is_own(const cs_claims *claims, const char *name) {
    const struct cs_claim *claim = claims->first;
    while (claim && strcmp(cs_path_name(claim->path), name) != 0)
        claim = claim->next;
    return claim != NULL;
}

// For the newest of `claims`. `what` is the folder or file as the user named it.
static bool outlast_rivals(const cs_claims *claims, const char *what, const char *option, cs_error *error) {
    const struct cs_claim *claim = claims->first;
    DIR *listing = opendir(claim->folder);
    if (!listing)
        return cs_fail(error, "cannot list %s: %s; choose another --%s", claim->folder, strerror(errno),
                       option);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));) {
        rival other;
        if (!parse_name(entry->d_name, &other) || is_own(claims, entry->d_name))
            continue;
        other.path = cs_path_join(claim->folder, entry->d_name);
        const bool shares = shares_a_name(claim, &other);
        if (shares && must_yield(claim, &other))
            ok = cs_fail(
                error, "%s is in use by another job (process %ld on %s); wait for it, or choose another --%s",
                what, other.pid, other.host, option);
        else if (shares || examine(claim, &other) == DEAD)
            unlink(other.path);
        free(other.path);
    }
    closedir(listing);
    return ok;
}

static bool publish(struct cs_claim *claim) {
    claim->descriptor = mkostemps(claim->path, (int)strlen(claim->host) + 1, O_CLOEXEC);
    if (claim->descriptor < 0)
        return false;
    fchmod(claim->descriptor, 0644); // for other users' jobs
    claim->locked = flock(claim->descriptor, LOCK_EX) == 0;
    const header start = next_header(claim);
    return cs_write_all(claim->descriptor, &start, sizeof start) &&
           cs_write_all(claim->descriptor, claim->keys, claim->count * sizeof *claim->keys) &&
           cs_sync_data(claim->descriptor);
}

static bool take(cs_claims *claims, const char *folder, const char *const *names, int64_t count,
                 const char *what, const char *option, cs_error *error) {
    if (!cs_make_folders(folder, error)) {
        cs_error_prefix(error, "--%s %s", option, what);
        return false;
    }
    struct cs_claim *claim = cs_alloc(1, sizeof *claim);
    claim->next = claims->first;
    claims->first = claim;
    if (gethostname(claim->host, HOST_SIZE) != 0)
        strcpy(claim->host, "unknown");
    claim->folder = cs_copy_text(folder);
    claim->path = cs_format("%s/" NAME_START "%ld" UNIQUE_PART "%s", folder, (long)getpid(), claim->host);
    claim->count = count;
    claim->keys = cs_alloc(count + 1, sizeof *claim->keys);
    for (int64_t i = 0; i < count; i++)
        claim->keys[i] = cs_name_key(names[i]);
    qsort(claim->keys, count, sizeof *claim->keys, compare_keys);
    if (!publish(claim)) {
        cs_fail_to_write(what, errno, error);
        cs_error_prefix(error, "--%s", option);
        return false;
    }
    claim->ticker = (cs_ticker){.tick = beat, .context = claim, .name = "claim", .period_s = BEAT_MS / 1e3};
    cs_ticker_start(&claim->ticker);
    claim->beating = true;
    claim->holds = outlast_rivals(claims, what, option, error);
    show_life(claim);
    return claim->holds;
}

bool cs_claim_names(cs_claims *claims, const char *folder, const char *const *names, int64_t count,
                    const char *option, cs_error *error) {
    return take(claims, folder, names, count, folder, option, error);
}

bool cs_claim_file(cs_claims *claims, const char *path, const char *option, cs_error *error) {
    if (cs_is_folder(path))
        return cs_fail(error, "--%s: %s is a folder; name a file", option, path);
    char *target = cs_output_target(path);
    if (!target)
        return true;
    char *folder = cs_path_folder(target);
    bool ok = take(claims, folder, (const char *[]){cs_path_name(target)}, 1, path, option, error);
    free(folder);
    free(target);
    return ok;
}

void cs_claims_release(cs_claims *claims) {
    for (struct cs_claim *claim; (claim = claims->first);) {
        claims->first = claim->next;
        if (claim->beating)
            cs_ticker_stop(&claim->ticker);
        if (claim->descriptor >= 0) {
            close(claim->descriptor);
            unlink(claim->path);
        }
        free(claim->keys);
        free(claim->path);
        free(claim->folder);
        free(claim);
    }
}
