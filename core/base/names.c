#include "core/base/names.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 63 };

static int folded(char letter) {
    return letter == '_' ? '-' : tolower((unsigned char)letter);
}

static size_t common_prefix(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && folded(a[length]) == folded(b[length]))
        length++;
    return length;
}

bool cs_same_name(const char *a, const char *b) {
    size_t length = common_prefix(a, b);
    return !a[length] && !b[length];
}

// The fewest insertions, deletions, changes and swaps of neighbours that turn one name into the other.
static int edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, LONGEST_NAME), columns = (int)strnlen(b, LONGEST_NAME);
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            int best = i + j;
            if (i && j) {
                best = CS_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = CS_MIN(best, cost[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1])));
            }
            if (i > 1 && j > 1 && folded(a[i - 1]) == folded(b[j - 2]) &&
                folded(a[i - 2]) == folded(b[j - 1]))
                best = CS_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

const char *cs_closest_name(const char *text, const char *const *names, int count) {
    int length = (int)strnlen(text, LONGEST_NAME), tolerance = CS_MAX(1, length / 3);
    const char *closest = NULL;
    int least = 0;
    for (int i = 0; i < count; i++) {
        int distance = edit_distance(text, names[i]);
        size_t shared = common_prefix(text, names[i]);
        bool cut_or_extended = shared >= 3 && (!text[shared] || !names[i][shared]);
        if ((distance <= tolerance || cut_or_extended) && (!closest || distance < least)) {
            closest = names[i];
            least = distance;
        }
    }
    return closest;
}

char *cs_join_choices(const char *const *choices) {
    char *joined = cs_copy_text("");
    for (int i = 0; choices[i]; i++) {
        const char *separator = choices[i + 1] ? ", " : " or ";
        char *longer = cs_format("%s%s%s", joined, i ? separator : "", choices[i]);
        free(joined);
        joined = longer;
    }
    return joined;
}

bool cs_parse_choice(const char *option, const char *text, const char *const *choices, int *index,
                     cs_error *error) {
    int count = 0;
    for (; choices[count]; count++)
        if (cs_same_name(text, choices[count])) {
            *index = count;
            return true;
        }
    char *all = cs_join_choices(choices);
    const char *closest = cs_closest_name(text, choices, count);
    cs_error_set(error, CS_EXIT_USAGE, "--%s: '%.200s' is not one of %s%s%s%s", option, text, all,
                 closest ? "; did you mean " : "", closest ? closest : "", closest ? "?" : "");
    free(all);
    return false;
}
