// From words to the value of one option.
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "src/options/internal.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *spelling;
    double factor;
} suffix;

static const suffix no_suffixes[] = {{"", 1}, {0}};
static const suffix time_suffixes[] = {{"", 1},     {"s", 1},    {"sec", 1},   {"m", 60},
                                       {"min", 60}, {"h", 3600}, {"d", 86400}, {0}};
static const suffix size_suffixes[] = {
    {"", 1},         {"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10},  {"KiB", 0x1p10},
    {"M", 0x1p20},   {"MB", 0x1p20}, {"MiB", 0x1p20}, {"G", 0x1p30},   {"GB", 0x1p30},
    {"GiB", 0x1p30}, {"T", 0x1p40},  {"TB", 0x1p40},  {"TiB", 0x1p40}, {0}};

static bool read_scaled(const char *word, const suffix *suffixes, double *value) {
    char *end;
    double number = strtod(word, &end);
    if (end == word)
        return false;
    end += strspn(end, " ");
    for (; suffixes->spelling; suffixes++)
        if (cs_same_name(end, suffixes->spelling)) {
            *value = number * suffixes->factor;
            return isfinite(*value);
        }
    return false;
}

// Slurm's forms: M:S, H:M:S, D-H, D-H:M and D-H:M:S.
static bool read_clock_time(const char *word, double *seconds) {
    static const double factors[] = {86400, 3600, 60, 1};
    double parts[CS_COUNT(factors)];
    int count = 0;
    bool has_days = false;
    for (;;) {
        char *end;
        if (!isdigit((unsigned char)*word) || count == CS_COUNT(parts))
            return false;
        parts[count++] = (double)strtoll(word, &end, 10);
        if (!*end)
            break;
        if (*end == '-' && count == 1)
            has_days = true;
        else if (*end != ':')
            return false;
        word = end + 1;
    }
    *seconds = 0;
    for (int i = 0; i < count; i++)
        *seconds += parts[i] * factors[has_days ? i : CS_COUNT(factors) - count + i];
    return has_days || count < CS_COUNT(factors);
}

static bool check_range(const cs_option *option, const char *word, double value, cs_error *error) {
    double least = option->minimum, most = option->maximum;
    if (least == 0 && most == 0) {
        if (option->unit == CS_UNIT_NONE)
            return true;
        most = INFINITY;
    }
    if (value < least || (value == least && option->exclusive_minimum))
        return cs_fail_usage(error, "--%s: %.200s is too small; it must be %s %.15g", option->name, word,
                             option->exclusive_minimum ? "above" : "at least", least);
    if (value > most || (value == most && option->exclusive_maximum))
        return cs_fail_usage(error, "--%s: %.200s is too large; it must be %s %.15g", option->name, word,
                             option->exclusive_maximum ? "below" : "at most", most);
    return true;
}

static bool parse_real(const cs_option *option, const char *word, double *value, cs_error *error) {
    const char *expected = NULL;
    if (option->unit == CS_UNIT_SECONDS) {
        if (!read_scaled(word, time_suffixes, value) && !read_clock_time(word, value))
            expected = "a time such as 90s, 15m, 2h or 1-12:00:00";
    } else if (option->unit == CS_UNIT_BYTES) {
        if (!read_scaled(word, size_suffixes, value))
            expected = "a size such as 512M or 80G";
    } else if (!read_scaled(word, no_suffixes, value)) {
        expected = "a finite number such as 0.5 or 1e-4";
    }
    if (expected)
        return cs_fail_usage(error, "--%s: '%.200s' is not %s", option->name, word, expected);
    return check_range(option, word, *value, error);
}

static bool parse_int64(const cs_option *option, const char *word, int64_t *value, cs_error *error) {
    char *end;
    errno = 0;
    *value = strtoll(word, &end, 10);
    if (end == word || *end || errno) {
        // 1e4 and 10.0 are whole numbers too.
        double real;
        if (!read_scaled(word, no_suffixes, &real) || real != floor(real))
            return cs_fail_usage(error, "--%s: '%.200s' is not a whole number", option->name, word);
        if (fabs(real) > 0x1p53)
            return check_range(option, word, real, error) &&
                   cs_fail_usage(error, "--%s: %.200s has too many digits", option->name, word);
        *value = (int64_t)real;
    }
    return check_range(option, word, (double)*value, error);
}

static bool parse_int(const cs_option *option, const char *word, int *value, cs_error *error) {
    int64_t wide;
    if (!parse_int64(option, word, &wide, error))
        return false;
    if (wide < INT_MIN || wide > INT_MAX)
        return cs_fail_usage(error, "--%s: %.200s has too many digits", option->name, word);
    *value = (int)wide;
    return true;
}

static bool parse_flag(const cs_option *option, const char *word, bool *value, cs_error *error) {
    static const char *const spellings[][2] = {
        {"no", "yes"}, {"false", "true"}, {"off", "on"}, {"0", "1"}, {"n", "y"}};
    for (int i = 0; i < CS_COUNT(spellings); i++)
        for (int truth = 0; truth < 2; truth++)
            if (cs_same_name(word, spellings[i][truth])) {
                *value = truth;
                return true;
            }
    return cs_fail_usage(error, "--%s: '%.200s' is neither yes nor no", option->name, word);
}

static char *keep(cs_options *options, char *text) {
    options->texts = cs_resize(options->texts, options->text_count + 1, sizeof *options->texts);
    options->texts[options->text_count++] = text;
    return text;
}

// No shell has expanded a ~ that stands in a configuration file or after an equals sign.
static const char *keep_expanded(cs_options *options, const char *word) {
    const char *home = getenv("HOME");
    bool expands = home && strncmp(word, "~/", 2) == 0;
    return keep(options, expands ? cs_format("%s%s", home, word + 1) : cs_copy_text(word));
}

// Paths may hold spaces, and one that exists may hold commas.
static const char *separators(const cs_option *option, const char *word) {
    const char *name = option->value_name;
    if (!name || !(strstr(name, "FILE") || strstr(name, "DIR")))
        return ", \t\r\n";
    return access(word, F_OK) == 0 ? "" : ",";
}

static bool split_list(cs_options *options, const cs_option *option, const char *const *words, int count,
                       cs_text_list *items, cs_error *error) {
    for (int i = 0; i < count; i++) {
        const char *parted_by = separators(option, words[i]);
        char *rest = keep(options, cs_copy_text(words[i]));
        for (char *item; (item = strsep(&rest, parted_by));) {
            if (!*item)
                continue;
            if (items->count == CS_LIST_LIMIT)
                return cs_fail_usage(error, "--%s takes at most %d values", option->name, CS_LIST_LIMIT);
            items->values[items->count++] = keep_expanded(options, item);
        }
    }
    if (option->count && items->count != option->count)
        return cs_fail_usage(error, "--%s takes %d values, but got %d", option->name, option->count,
                             items->count);
    return items->count > 0 || cs_fail_usage(error, "--%s needs at least one value", option->name);
}

static bool assign_list(cs_options *options, const cs_binding *binding, const char *const *words, int count,
                        cs_error *error) {
    const cs_option *option = binding->option;
    cs_text_list items = {0};
    bool ok = split_list(options, option, words, count, &items, error);
    if (option->type == CS_OPTION_INT_LIST) {
        cs_int_list *list = binding->field;
        *list = (cs_int_list){.count = items.count};
        for (int i = 0; ok && i < items.count; i++)
            ok = parse_int(option, items.values[i], &list->values[i], error);
    } else if (option->type == CS_OPTION_REAL_LIST) {
        cs_real_list *list = binding->field;
        *list = (cs_real_list){.count = items.count};
        for (int i = 0; ok && i < items.count; i++)
            ok = parse_real(option, items.values[i], &list->values[i], error);
    } else {
        *(cs_text_list *)binding->field = items;
    }
    return ok;
}

bool cs_option_is_list(const cs_option *option) {
    return option->type == CS_OPTION_INT_LIST || option->type == CS_OPTION_REAL_LIST ||
           option->type == CS_OPTION_TEXT_LIST;
}

bool cs_option_assign(cs_options *options, cs_binding *binding, const char *const *words, int count,
                      cs_error *error) {
    const cs_option *option = binding->option;
    if (cs_option_is_list(option))
        return assign_list(options, binding, words, count, error);
    if (count > 1)
        return cs_fail_usage(error, "--%s takes one value, but got %d", option->name, count);
    if (count == 0)
        return cs_fail_usage(error, "--%s needs a value", option->name);
    if (!*words[0])
        return cs_fail_usage(error, "--%s has an empty value; is a shell variable unset?", option->name);
    switch (option->type) {
    case CS_OPTION_FLAG:
        return parse_flag(option, words[0], binding->field, error);
    case CS_OPTION_INT:
        return parse_int(option, words[0], binding->field, error);
    case CS_OPTION_INT64:
        return parse_int64(option, words[0], binding->field, error);
    case CS_OPTION_REAL:
        return parse_real(option, words[0], binding->field, error);
    case CS_OPTION_CHOICE:
        return cs_parse_choice(option->name, words[0], option->choices, binding->field, error);
    default:
        *(const char **)binding->field = keep_expanded(options, words[0]);
        return true;
    }
}
