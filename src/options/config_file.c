#include "src/options/config_file.h"

#include "core/base/base64.h"
#include "core/base/memory.h"
#include "src/options/internal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum { LARGEST_CONFIG = 1 << 20 };

// Text pasted from a web page has these, and they look like spaces.
static const char NO_BREAK_SPACE[] = "\xC2\xA0";

typedef struct {
    cs_options *options;
    yaml_parser_t parser;
    yaml_event_t event; // the current one
    size_t line;        // where a fault would lie, from 1; 0 for nowhere
    size_t *line_of;    // by binding: the line of this file that set it, or 0
} reader;

static bool syntax_error(reader *self, cs_error *error) {
    const yaml_parser_t *parser = &self->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        self->line = 0;
        return cs_fail_usage(error, "%s at byte %zu; save it as plain text in UTF-8", problem,
                             parser->problem_offset);
    }
    self->line = (parser->context ? parser->context_mark.line : parser->problem_mark.line) + 1;
    if (parser->error == YAML_PARSER_ERROR && parser->context && strstr(parser->context, "block"))
        self->line = parser->problem_mark.line + 1;
    return cs_fail_usage(error, "%s; write each option as `name: value`, indented by spaces if at all",
                         problem);
}

static bool advance(reader *self, cs_error *error) {
    yaml_event_delete(&self->event);
    return yaml_parser_parse(&self->parser, &self->event) || syntax_error(self, error);
}

static const char *scalar_text(const reader *self) {
    return (const char *)self->event.data.scalar.value;
}

static bool at_text(const reader *self) {
    return self->event.type == YAML_SCALAR_EVENT &&
           strlen(scalar_text(self)) == self->event.data.scalar.length;
}

static bool at_null(const reader *self) {
    if (!at_text(self) || self->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return false;
    const char *text = scalar_text(self);
    return !*text || strcmp(text, "~") == 0 || cs_same_name(text, "null");
}

static bool take_word(reader *self, const cs_option *option, char **words, int *count, cs_error *error) {
    if (!at_text(self))
        return cs_fail_usage(error, "%s takes a plain value or a list of them, with no nesting or aliases",
                             option->name);
    if (*count == CS_LIST_LIMIT)
        return cs_fail_usage(error, "%s has more than %d values", option->name, CS_LIST_LIMIT);
    const char *tag = (const char *)self->event.data.scalar.tag;
    const bool binary = tag && strcmp(tag, "tag:yaml.org,2002:binary") == 0;
    char *word = binary ? cs_base64_to_text(scalar_text(self)) : cs_copy_text(scalar_text(self));
    if (!word)
        return cs_fail_usage(error, "%s: after !!binary comes a text in base64, with no zero byte",
                             option->name);
    words[(*count)++] = word;
    return true;
}

// An empty value or list leaves the option as it was.
static bool read_value(reader *self, cs_binding *binding, cs_error *error) {
    char *words[CS_LIST_LIMIT];
    int count = 0;
    bool ok = advance(self, error);
    if (ok && self->event.type == YAML_SEQUENCE_START_EVENT) {
        while (ok && (ok = advance(self, error)) && self->event.type != YAML_SEQUENCE_END_EVENT)
            ok = take_word(self, binding->option, words, &count, error);
    } else if (ok && !at_null(self)) {
        ok = take_word(self, binding->option, words, &count, error);
    }
    if (ok && count > 0) {
        binding->source = CS_FROM_CONFIG;
        ok = cs_option_assign(self->options, binding, (const char *const *)words, count, error);
    }
    for (int i = 0; i < count; i++)
        free(words[i]);
    return ok;
}

static bool not_a_mapping(cs_error *error) {
    return cs_fail_usage(error, "expected `name: value`, with a space after the colon");
}

static bool read_entry(reader *self, cs_error *error) {
    self->line = self->event.start_mark.line + 1;
    if (!at_text(self))
        return not_a_mapping(error);
    const char *key = scalar_text(self) + strspn(scalar_text(self), "-");
    cs_binding *binding = cs_options_find(self->options, key);
    if (!binding) {
        char *suggestion = cs_options_suggestion(self->options, key, "");
        cs_error_set(error, CS_EXIT_USAGE, "unknown key '%.200s'%s", key, suggestion);
        free(suggestion);
        return false;
    }
    size_t *earlier = &self->line_of[binding - self->options->bindings];
    if (*earlier)
        return cs_fail_usage(error, "%s was already set on line %zu; keep one of them", key, *earlier);
    *earlier = self->line;
    return read_value(self, binding, error);
}

static bool read_stream(reader *self, cs_error *error) {
    bool in_mapping = false, seen_mapping = false;
    while (advance(self, error)) {
        yaml_event_type_t type = self->event.type;
        self->line = self->event.start_mark.line + 1;
        if (type == YAML_STREAM_END_EVENT)
            return true;
        if (type == YAML_MAPPING_END_EVENT) {
            in_mapping = false;
        } else if (in_mapping) {
            if (!read_entry(self, error))
                return false;
        } else if (type == YAML_MAPPING_START_EVENT) {
            if (seen_mapping)
                return cs_fail_usage(error, "a second document starts here; remove the `---` before it");
            in_mapping = seen_mapping = true;
        } else if (type == YAML_SEQUENCE_START_EVENT || type == YAML_ALIAS_EVENT ||
                   (type == YAML_SCALAR_EVENT && !at_null(self))) {
            return not_a_mapping(error);
        }
    }
    return false;
}

static void release_reader(void *object, size_t size) {
    (void)size;
    reader *self = object;
    yaml_event_delete(&self->event);
    yaml_parser_delete(&self->parser);
}

bool cs_config_apply(cs_options *options, const char *path, const unsigned char *bytes, size_t size,
                     cs_error *error) {
    reader self = {.options = options};
    if (!yaml_parser_initialize(&self.parser))
        return cs_fail(error, "%s: out of memory", path);
    cs_hold(release_reader, &self, 0);
    self.line_of = cs_alloc(options->count + 1, sizeof *self.line_of);
    yaml_parser_set_input_string(&self.parser, bytes, size);
    bool ok = read_stream(&self, error);
    if (!ok && memmem(bytes, size, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
        cs_error_set(error, error->status, "%s (the file has no-break spaces; retype them)", error->message);
    if (!ok && self.line)
        cs_error_prefix(error, "%s, line %zu", path, self.line);
    else if (!ok)
        cs_error_prefix(error, "%s", path);
    cs_let_go(&self);
    release_reader(&self, 0);
    free(self.line_of);
    return ok;
}

bool cs_config_load(cs_options *options, const char *path, cs_error *error) {
    FILE *file = cs_file_open(path, "rb");
    if (!file)
        return cs_fail_usage(error, "--config %s: %s; name a YAML file", path, strerror(errno));
    unsigned char *bytes = cs_alloc(LARGEST_CONFIG + 1, 1);
    size_t size = fread(bytes, 1, LARGEST_CONFIG + 1, file);
    bool ok;
    if (ferror(file))
        ok = cs_fail_usage(error, "--config %s: %s; name a YAML file", path, strerror(errno));
    else if (size == 0)
        ok = cs_fail_usage(error, "--config %s: it is empty; write `name: value` lines in it", path);
    else if (size > LARGEST_CONFIG)
        ok = cs_fail_usage(error, "--config %s: it is larger than 1 MiB; name a YAML file", path);
    else
        ok = cs_config_apply(options, path, bytes, size, error);
    free(bytes);
    cs_file_close(file);
    return ok;
}
