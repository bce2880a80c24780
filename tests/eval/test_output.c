#include "config.h"
#include "core/base/random.h"
#include "core/base/text_stream.h"
#include "io/output/map.h"
#include "io/output/mask_file.h"
#include "io/output/text.h"
#include "io/output/validation_pictures.h"

#include "tests/infra/unit_test.h"
#include <jansson.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

static char *written(void (*write)(FILE *, const char *), const char *text) {
    cs_text_stream stream;
    write(cs_text_stream_open(&stream), text);
    return cs_text_stream_close(&stream);
}

static void expect_text(char *text, const char *expected) {
    assert_string_equal(text, expected);
    free(text);
}

static void text_stays_text(void **state) {
    (void)state;
    expect_text(written(cs_write_csv_text, "plain.nc"), "plain.nc");
    expect_text(written(cs_write_csv_text, "a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
    expect_text(written(cs_write_csv_text, "=1+1"), "'=1+1");
    expect_text(written(cs_write_html_text, "<b a='1'>&\""), "&#60;b a=&#39;1&#39;&#62;&#38;&#34;");
    expect_text(written(cs_write_json_text, "\xC3\xA9\xF0\x9F\x8C\x80"), "\"\xC3\xA9\xF0\x9F\x8C\x80\"");
    expect_text(written(cs_write_json_text, "Latin-1 \xE9"), "\"Latin-1 \xEF\xBF\xBD\"");
    expect_text(written(cs_write_html_text, "\xC0\xBC"), "\xEF\xBF\xBD\xEF\xBF\xBD");
}

static void json_text_comes_back_from_a_parser(void **state) {
    (void)state;
    cs_random random = {.key = 3};
    for (int trial = 0; trial < 500; trial++) {
        char text[24] = "";
        for (int64_t i = cs_random_below(&random, sizeof text) - 1; i >= 0; i--)
            text[i] = (char)(1 + cs_random_below(&random, 127));
        char *json = written(cs_write_json_text, text);
        json_t *parsed = json_loads(json, JSON_DECODE_ANY, NULL);
        assert_non_null(parsed);
        assert_string_equal(json_string_value(parsed), text);
        json_decref(parsed);
        free(json);
    }
}

static void decode_picture(cs_picture_kind kind, uint8_t rgb[3][3][3]) {
    const uint8_t labels[] = {0, 0, 0, 1, 1, 1, 2, 2, 2}, predictions[] = {0, 1, 2, 0, 1, 2, 0, 1, 2};
    cs_picture image = cs_validation_picture(kind, labels, predictions, 3, 3);
    uint8_t *png;
    size_t bytes;
    assert_true(cs_png_encode(&image, &png, &bytes, &(cs_error){0}));
    png_image header = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_memory(&header, png, bytes));
    header.format = PNG_FORMAT_RGB;
    assert_true(png_image_finish_read(&header, NULL, rgb, 0, NULL));
    free(png);
    cs_picture_free(&image);
}

static void validation_pictures_are_north_up_in_their_colours(void **state) {
    (void)state;
    const uint8_t combined[3][3][3] = {{{255, 0, 0}, {0, 0, 255}, {255, 255, 255}},
                                       {{0, 255, 0}, {128, 128, 128}, {255, 255, 0}},
                                       {{0, 0, 0}, {255, 0, 255}, {0, 255, 255}}};
    uint8_t rgb[3][3][3], label[3][3][3];
    decode_picture(CS_PICTURE_COMBINED, rgb);
    assert_memory_equal(rgb, combined, sizeof rgb);
    decode_picture(CS_PICTURE_PRED, rgb);
    decode_picture(CS_PICTURE_LABEL, label);
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 3; x++) {
            assert_int_equal(rgb[y][x][0], 100 * x);
            assert_int_equal(label[y][x][0], 100 * (2 - y));
        }
    }
}

static void outlines_go_round_their_pixels(void **state) {
    (void)state;
    cs_grid grid = cs_grid_global(3, 4);
    const uint8_t mask[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0};
    cs_text_stream stream;
    cs_geo_map map = cs_geo_map_begin(cs_text_stream_open(&stream), &grid);
    cs_geo_map_outline(&map, mask, 2, false);
    char *svg = cs_text_stream_close(&stream);
    // In half pixels from the north-west corner.
    assert_non_null(strstr(svg, "d='M3 0l 2 0 1 1 -1 1 -2 0 -1 -1z'"));
    free(svg);
    cs_grid_free(&grid);
}

static void stems_lose_only_extensions(void **state) {
    (void)state;
    expect_text(cs_mask_stem("a.b.h5"), "a.b");
    expect_text(cs_mask_stem("a.b.mask.nc"), "a.b");
    expect_text(cs_mask_stem("A.NC"), "A");
    expect_text(cs_mask_stem("run.2011060100"), "run.2011060100");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(json_text_comes_back_from_a_parser),
        cmocka_unit_test(validation_pictures_are_north_up_in_their_colours),
        cmocka_unit_test(outlines_go_round_their_pixels),
        cmocka_unit_test(stems_lose_only_extensions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
