#include "src/model/download.h"

#include "config.h"
#include "core/base/memory.h"
#include "io/file/files.h"

#include <curl/curl.h>
#include <math.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const long CONNECT_SECONDS = 30, SILENT_SECONDS = 60, REDIRECTS = 5;

typedef struct {
    const cs_known_file *file;
    unsigned char *bytes;
    size_t count;
    bool too_long;
} arrival;

static bool has_sum(const cs_known_file *file, const unsigned char *bytes) {
    unsigned char sum[SHA256_DIGEST_LENGTH];
    char text[2 * sizeof sum + 1];
    if (!SHA256(bytes, file->bytes, sum))
        return false;
    for (size_t i = 0; i < sizeof sum; i++)
        snprintf(text + 2 * i, 3, "%02x", sum[i]);
    return strcmp(text, file->sha256) == 0;
}

bool cs_holds_known_file(const char *path, const cs_known_file *file) {
    FILE *in = cs_is_file(path) ? fopen(path, "rbe") : NULL;
    if (!in)
        return false;
    unsigned char *bytes = cs_alloc(file->bytes + 1, 1);
    const bool same = fread(bytes, 1, file->bytes + 1, in) == file->bytes && has_sum(file, bytes);
    fclose(in);
    free(bytes);
    return same;
}

static size_t receive(char *block, size_t one, size_t count, void *context) {
    (void)one;
    arrival *got = context;
    got->too_long = count > got->file->bytes - got->count;
    if (got->too_long)
        return 0;
    memcpy(got->bytes + got->count, block, count);
    got->count += count;
    return count;
}

static CURLcode transfer(const char *url, double seconds, arrival *got, char cause[CURL_ERROR_SIZE]) {
    CURL *curl = curl_easy_init();
    if (!curl)
        return CURLE_FAILED_INIT;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, got);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)ceil(1000 * seconds));
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENT_SECONDS);
    const CURLcode code = curl_easy_perform(curl);
    curl_easy_cleanup(curl);
    return code;
}

static bool judge(const char *url, const arrival *got, CURLcode code, const char *cause, cs_error *error) {
    if (got->too_long)
        return cs_fail(error, "%s is longer than the published file, which has %zu bytes", url,
                       got->file->bytes);
    if (code != CURLE_OK)
        return cs_fail(error, "cannot download %s: %s", url, cause[0] ? cause : curl_easy_strerror(code));
    if (got->count < got->file->bytes)
        return cs_fail(error, "%s has %zu bytes, but the published file has %zu", url, got->count,
                       got->file->bytes);
    return has_sum(got->file, got->bytes) ||
           cs_fail(error, "%s is not the published file, whose SHA-256 is %s", url, got->file->sha256);
}

void *cs_download(const char *url, const cs_known_file *file, double seconds, cs_error *error) {
    arrival got = {.file = file, .bytes = cs_alloc(file->bytes, 1)};
    char cause[CURL_ERROR_SIZE] = "";
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code == CURLE_OK) {
        code = transfer(url, seconds, &got, cause);
        curl_global_cleanup();
    }
    if (judge(url, &got, code, cause, error))
        return got.bytes;
    free(got.bytes);
    return NULL;
}
