#include "src/options/help.h"

#include "config.h"
#include "core/base/text_stream.h"
#include "src/options/internal.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 100, HELP_COLUMN = 30 };

// How one format sets each part of a page.
typedef struct {
    void (*title)(FILE *out, const char *name, const char *summary, bool is_program);
    void (*heading)(FILE *out, const char *text, bool of_entries);
    void (*paragraphs)(FILE *out, const char *text);
    void (*commands)(FILE *out, const char *lines);
    void (*entry)(FILE *out, const char *term, const char *meaning);
} style;

static const cs_option built_in_options[] = {
    {"config", .type = CS_OPTION_TEXT, .value_name = "FILE",
     .help = "Take options from a YAML file of `name: value` lines. The command line overrides it."},
    {"help", .help = "Print this help and exit."},
    {"version", .help = "Print the version and exit."},
    {0}};

static const char CONVENTIONS[] =
    "In option names - and _ are the same, a list is 3 3 4 or 3,3,4, named values ignore letter case, and "
    "--no-NAME turns a switch off. Exit status: 0 done, 1 failed, 2 wrong usage, 75 stopped early with a "
    "checkpoint.";

// Continues a line that has reached `column`.
static void wrap(FILE *out, const char *text, int column, int indent) {
    for (bool line_started = false; *text;) {
        int length = (int)strcspn(text, " \n");
        if (line_started && column + 1 + length > WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        else if (line_started)
            column += fprintf(out, " ");
        column += fprintf(out, "%.*s", length, text);
        line_started = true;
        text += length;
        if (strncmp(text, "\n\n", 2) == 0) {
            column = fprintf(out, "\n\n%*s", indent, "") - 2;
            line_started = false;
        }
        text += strspn(text, " \n");
    }
    fputc('\n', out);
}

static void text_title(FILE *out, const char *name, const char *summary, bool is_program) {
    (void)is_program;
    fprintf(out, "%s: %s\n", name, summary);
}

static void text_heading(FILE *out, const char *text, bool of_entries) {
    (void)of_entries;
    fprintf(out, "\n%s:\n", text);
}

static void text_paragraphs(FILE *out, const char *text) {
    fputc('\n', out);
    wrap(out, text, 0, 0);
}

static void text_commands(FILE *out, const char *lines) {
    for (; *lines; lines += *lines == '\n') {
        int length = (int)strcspn(lines, "\n");
        fprintf(out, "    %.*s\n", length, lines);
        lines += length;
    }
}

static void text_entry(FILE *out, const char *term, const char *meaning) {
    int column = fprintf(out, "  %s", term);
    if (column > HELP_COLUMN - 2)
        column = fprintf(out, "\n") - 1;
    fprintf(out, "%*s", HELP_COLUMN - column, "");
    wrap(out, meaning, HELP_COLUMN, HELP_COLUMN);
}

static void roff(FILE *out, const char *request, const char *text) {
    // \& keeps a line that starts with a dot or an apostrophe from being a request.
    fprintf(out, "%s\\&", request);
    for (; *text; text++) {
        if (*text == '-')
            fputs("\\-", out);
        else if (*text == '\\')
            fputs("\\e", out);
        else if (*text == '\'')
            fputs("\\(aq", out);
        else if (*text == '\n')
            fputs(text[1] == '\n' ? "\n.PP" : "\n\\&", out);
        else
            fputc(*text, out);
    }
    fputc('\n', out);
}

static void man_title(FILE *out, const char *name, const char *summary, bool is_program) {
    if (is_program) {
        fprintf(out, ".TH %s 1 \"\" \"%s\" \"climseg manual\"\n.nh\n.ad l\n", name, PACKAGE_STRING);
        fprintf(out, ".SH NAME\n%s \\- %s\n.SH DESCRIPTION\n", name, summary);
    } else {
        roff(out, ".SH ", name);
        roff(out, "", summary);
    }
}

static void man_heading(FILE *out, const char *text, bool of_entries) {
    (void)of_entries;
    roff(out, ".SS ", text);
}

static void man_paragraphs(FILE *out, const char *text) {
    roff(out, ".PP\n", text);
}

static void man_commands(FILE *out, const char *lines) {
    roff(out, ".nf\n", lines);
    fputs(".fi\n", out);
}

static void man_entry(FILE *out, const char *term, const char *meaning) {
    roff(out, ".TP\n.B ", term);
    roff(out, "", meaning);
}

static void markdown_title(FILE *out, const char *name, const char *summary, bool is_program) {
    (void)is_program;
    fprintf(out, "\n## %s\n\n`%s`: %s.\n", name, name, summary);
}

static void markdown_heading(FILE *out, const char *text, bool of_entries) {
    if (of_entries)
        fprintf(out, "\n| %s | |\n|---|---|\n", text);
    else
        fprintf(out, "\n%s:\n\n", text);
}

static void markdown_escaped(FILE *out, const char *text, const char *special) {
    for (; *text; text++)
        fprintf(out, strchr(special, *text) ? "\\%c" : "%c", *text == '\n' ? ' ' : *text);
}

static void markdown_entry(FILE *out, const char *term, const char *meaning) {
    fputs("| `", out);
    markdown_escaped(out, term, "|");
    fputs("` | ", out);
    markdown_escaped(out, meaning, "|*<");
    fputs(" |\n", out);
}

static const style styles[] = {
    [CS_HELP_TEXT] = {text_title, text_heading, text_paragraphs, text_commands, text_entry},
    [CS_HELP_MAN] = {man_title, man_heading, man_paragraphs, man_commands, man_entry},
    [CS_HELP_MARKDOWN] = {markdown_title, markdown_heading, text_paragraphs, text_commands, markdown_entry},
};

static const char *value_name(const cs_option *option) {
    static const char *const by_type[] = {
        [CS_OPTION_FLAG] = "",         [CS_OPTION_INT] = "N",          [CS_OPTION_INT64] = "N",
        [CS_OPTION_REAL] = "X",        [CS_OPTION_TEXT] = "TEXT",      [CS_OPTION_CHOICE] = "NAME",
        [CS_OPTION_INT_LIST] = "N...", [CS_OPTION_REAL_LIST] = "X...", [CS_OPTION_TEXT_LIST] = "NAME..."};
    if (option->value_name)
        return option->value_name;
    if (option->unit != CS_UNIT_NONE)
        return option->unit == CS_UNIT_SECONDS ? "TIME" : "SIZE";
    return by_type[option->type];
}

static void print_option(FILE *out, const style *set, const cs_option *option) {
    const char *value = value_name(option);
    char *term = cs_format("--%s%s%s%s%s", option->name, option->alias ? ", --" : "",
                           option->alias ? option->alias : "", *value ? " " : "", value);
    cs_text_stream stream;
    FILE *meaning = cs_text_stream_open(&stream);
    fputs(option->help ? option->help : "", meaning);
    if (option->choices) {
        char *choices = cs_join_choices(option->choices);
        fprintf(meaning, " One of %s.", choices);
        free(choices);
    }
    if (option->fallback)
        fprintf(meaning, " Default: %s.", option->fallback);
    if (option->required)
        fputs(" Required.", meaning);
    if (option->positional)
        fputs(" The option's name may be left out.", meaning);
    char *text = cs_text_stream_close(&stream);
    set->entry(out, term, text);
    free(text);
    free(term);
}

static void print_usage(FILE *out, const style *set, const char *name, const cs_command *command) {
    cs_text_stream stream;
    FILE *usage = cs_text_stream_open(&stream);
    fprintf(usage, "%s%s", name, command->commands ? " COMMAND" : "");
    for (const cs_option_group *group = command->groups; group && group->title; group++)
        for (const cs_option *option = group->options; option->name; option++) {
            if (option->positional)
                fprintf(usage, option->required ? " %s" : " [%s]", value_name(option));
            else if (option->required)
                fprintf(usage, " --%s %s", option->name, value_name(option));
        }
    fputs(" [OPTION...]", usage);
    char *text = cs_text_stream_close(&stream);
    set->heading(out, "Usage", false);
    set->commands(out, text);
    free(text);
}

static void print_command(FILE *out, const style *set, const cs_command *program, const cs_command *command) {
    bool is_program = command == program;
    char *name = is_program ? cs_copy_text(program->name) : cs_format("%s %s", program->name, command->name);
    set->title(out, name, command->summary, is_program);
    if (command->description)
        set->paragraphs(out, command->description);
    print_usage(out, set, name, command);
    free(name);
    if (command->examples) {
        set->heading(out, "Examples", false);
        set->commands(out, command->examples);
    }
    if (command->commands)
        set->heading(out, "Commands", true);
    for (const cs_command *const *sub = command->commands; sub && *sub; sub++)
        set->entry(out, (*sub)->name, (*sub)->summary);
    for (const cs_option_group *group = command->groups; group && group->title; group++) {
        // Neighbouring tables may share a heading.
        if (group == command->groups || strcmp(group->title, group[-1].title) != 0)
            set->heading(out, group->title, true);
        for (const cs_option *option = group->options; option->name; option++)
            print_option(out, set, option);
    }
}

void cs_help_print(FILE *out, cs_help_format format, const cs_command *program, const cs_command *command) {
    const style *set = &styles[format];
    print_command(out, set, program, command);
    for (const cs_command *const *sub = command->commands; format != CS_HELP_TEXT && sub && *sub; sub++)
        print_command(out, set, program, *sub);
    // The reference page says once what all programs share.
    if (format == CS_HELP_MARKDOWN)
        return;
    if (format == CS_HELP_MAN)
        fputs(".SH CONVENTIONS\n", out);
    set->heading(out, command->commands ? "Options of every command" : "Other options", true);
    for (const cs_option *option = built_in_options; option->name; option++)
        print_option(out, set, option);
    set->paragraphs(out, CONVENTIONS);
}
