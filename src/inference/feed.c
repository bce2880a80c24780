#include "src/inference/feed.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/geo/regrid.h"

#include <math.h>
#include <stdlib.h>

// Spacings that differ by less than this share are the same to a network.
static const double SAME_SPACING = 0.05;

bool cs_feed_read_ahead(cs_feed *feed, const int64_t *samples, int64_t count, int threads, cs_error *error) {
    cs_feed_stop_reading_ahead(feed);
    feed->prefetcher =
        cs_prefetcher_create(feed->dataset, &(cs_prefetch_settings){.threads = threads}, error);
    if (feed->prefetcher)
        cs_prefetcher_start(feed->prefetcher, &(cs_prefetch_list){.samples = samples, .count = count});
    return feed->prefetcher != NULL;
}

void cs_feed_stop_reading_ahead(cs_feed *feed) {
    cs_prefetcher_destroy(feed->prefetcher);
    feed->prefetcher = NULL;
    feed->item = NULL;
    feed->rows = 0;
}

void cs_feed_close(cs_feed *feed) {
    cs_feed_stop_reading_ahead(feed);
    cs_dataset_close(feed->dataset);
    cs_grid_free(&feed->file_grid);
    cs_grid_free(&feed->grid);
    free(feed->read);
    free(feed->moved);
    *feed = (cs_feed){0};
}

static bool differs(double spacing, double wanted) {
    return spacing > 0 && wanted > 0 && fabs(spacing / wanted - 1) > SAME_SPACING;
}

// Even points over the range of `points`, about `wanted` apart; NULL if there would be too many.
static double *respace(const double *points, int *count, bool wraps, double wanted) {
    double span = wraps ? 360 : points[*count - 1] - points[0];
    double gaps = wanted > 0 && span > 0 ? fmax(round(span / wanted), 1) : *count - !wraps;
    if (gaps >= CS_MAX_GRID_SIDE)
        return NULL;
    *count = (int)gaps + !wraps;
    double *even = cs_alloc(*count, sizeof *even);
    for (int i = 0; i < *count; i++)
        even[i] = points[0] + span * i / fmax(gaps, 1);
    return even;
}

static bool choose_grid(cs_feed *feed, cs_error *error) {
    const cs_grid *own = &feed->file_grid;
    feed->regridded = feed->regrid && (differs(cs_grid_lat_spacing(own), feed->model->lat_spacing) ||
                                       differs(cs_grid_lon_spacing(own), feed->model->lon_spacing));
    if (!feed->regridded) {
        feed->grid = cs_grid_copy(own);
        return true;
    }
    int height = own->height, width = own->width;
    double *lat = respace(own->lat, &height, false, feed->model->lat_spacing);
    double *lon = respace(own->lon, &width, own->wraps, feed->model->lon_spacing);
    bool ok = lat && lon && (double)height * width <= CS_MAX_GRID_POINTS
                  ? cs_grid_from_coordinates(&feed->grid, lat, height, lon, width, error)
                  : cs_fail(error,
                            "at the model's spacing, %g x %g degrees, its grid would be too large; cut "
                            "out a region, or give --no-regrid",
                            feed->model->lat_spacing, feed->model->lon_spacing);
    // A region that nearly closes the circle must not close it by rounding.
    if (ok && feed->grid.wraps != own->wraps) {
        cs_grid_free(&feed->grid);
        feed->grid = cs_grid_copy(own);
        feed->regridded = false;
    }
    free(lat);
    free(lon);
    return ok;
}

static bool enter_file(cs_feed *feed, int64_t file, cs_error *error) {
    if (feed->grid.height && feed->file == file)
        return true;
    cs_grid_free(&feed->file_grid);
    cs_grid_free(&feed->grid);
    feed->file = file;
    if (!cs_dataset_read_grid(feed->dataset, file, &feed->file_grid, error))
        return false;
    if (choose_grid(feed, error))
        return true;
    cs_error_prefix(error, "%s", feed->dataset->files[file].name);
    return false;
}

bool cs_feed_select(cs_feed *feed, int64_t sample, cs_error *error) {
    feed->sample = sample;
    feed->rows = 0;
    if (feed->prefetcher) {
        cs_prefetcher_release(feed->prefetcher);
        feed->item = cs_prefetcher_next(feed->prefetcher);
        if (!feed->item->ok) {
            *error = feed->item->error;
            return false;
        }
    }
    return enter_file(feed, feed->dataset->samples[sample].file, error);
}

static cs_grid band_of(const cs_grid *grid, int first_row, int rows) {
    cs_grid band = *grid;
    band.lat += first_row;
    band.height = rows;
    return band;
}

// The rows of the file's grid between which those of the feed lie.
static void find_source_rows(const cs_feed *feed, int *first_row, int *rows) {
    const cs_grid *own = &feed->file_grid;
    int first = 0, last = own->height - 1;
    while (first + 2 < own->height && own->lat[first + 1] < feed->grid.lat[feed->first_row])
        first++;
    while (last > first + 1 && own->lat[last - 1] > feed->grid.lat[feed->first_row + feed->rows - 1])
        last--;
    *first_row = first;
    *rows = last - first + 1;
}

static bool load(cs_feed *feed, cs_error *error) {
    int channels = feed->dataset->channels.count, first_row = feed->first_row, rows = feed->rows;
    if (feed->item) {
        first_row = 0;
        rows = feed->file_grid.height;
    } else if (feed->regridded) {
        find_source_rows(feed, &first_row, &rows);
    }
    size_t pixels = (size_t)rows * feed->file_grid.width;
    if (!feed->item) {
        feed->read = cs_resize(feed->read, channels * pixels, sizeof(float));
        cs_request request = {.first_row = first_row, .rows = rows, .fields = feed->read};
        if (!cs_dataset_read(feed->dataset, feed->sample, &request, error))
            return false;
    }
    feed->values = feed->item ? feed->item->fields : feed->read;
    for (size_t i = 0; i < channels * pixels; i++)
        feed->missing += isnan(feed->values[i]) != 0;
    if (!feed->regridded)
        return true;
    cs_grid from = band_of(&feed->file_grid, first_row, rows),
            to = band_of(&feed->grid, feed->first_row, feed->rows);
    size_t moved_pixels = (size_t)to.height * to.width;
    feed->moved = cs_resize(feed->moved, channels * moved_pixels, sizeof(float));
    for (int channel = 0; channel < channels; channel++)
        cs_regrid_bilinear(&from, feed->values + channel * pixels, &to, NAN,
                           feed->moved + channel * moved_pixels);
    feed->values = feed->moved;
    return true;
}

const float *cs_feed_rows(cs_feed *feed, int first_row, int rows, size_t *stride, cs_error *error) {
    if (first_row < feed->first_row || first_row + rows > feed->first_row + feed->rows) {
        feed->first_row = feed->item ? 0 : first_row;
        feed->rows = feed->item ? feed->grid.height : rows;
        if (!load(feed, error)) {
            feed->rows = 0;
            return NULL;
        }
    }
    *stride = (size_t)feed->rows * feed->grid.width;
    return feed->values + (size_t)(first_row - feed->first_row) * feed->grid.width;
}
