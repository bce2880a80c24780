#include "io/torch/pickle.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPERATIONS = 1 << 20, MOST_MARKS = 64 };

// clang-format off
enum {
    MARK = '(', EMPTY_TUPLE = ')', STOP = '.', BINFLOAT = 'G', BININT = 'J', BININT1 = 'K', BININT2 = 'M',
    NONE = 'N', BINPERSID = 'Q', REDUCE = 'R', BINUNICODE = 'X', EMPTY_LIST = ']', APPEND = 'a', BUILD = 'b',
    GLOBAL = 'c', APPENDS = 'e', BINGET = 'h', LONG_BINGET = 'j', BINPUT = 'q', LONG_BINPUT = 'r', SETITEM = 's',
    TUPLE = 't', SETITEMS = 'u', EMPTY_DICT = '}', PROTO = 0x80, TUPLE1 = 0x85, TUPLE2 = 0x86, TUPLE3 = 0x87,
    NEWTRUE = 0x88, NEWFALSE = 0x89, LONG1 = 0x8A,
};

static const char *const REFUSED[256] = {
    ['0'] = "POP", ['1'] = "POP_MARK", ['2'] = "DUP", ['B'] = "BINBYTES", ['C'] = "SHORT_BINBYTES",
    ['F'] = "FLOAT", ['I'] = "INT", ['L'] = "LONG", ['P'] = "PERSID", ['S'] = "STRING", ['T'] = "BINSTRING",
    ['U'] = "SHORT_BINSTRING", ['V'] = "UNICODE", ['d'] = "DICT", ['g'] = "GET", ['i'] = "INST", ['l'] = "LIST",
    ['o'] = "OBJ", ['p'] = "PUT", [0x81] = "NEWOBJ", "EXT1", "EXT2", "EXT4", [0x8B] = "LONG4",
    "SHORT_BINUNICODE", "BINUNICODE8", "BINBYTES8", "EMPTY_SET", "ADDITEMS", "FROZENSET", "NEWOBJ_EX",
    "STACK_GLOBAL", "MEMOIZE", "FRAME", "BYTEARRAY8", "NEXT_BUFFER", "READONLY_BUFFER",
};
// clang-format on

static const char REMEDY[] = "save it with torch.save(model.state_dict(), FILE)";
enum { ORDERED_DICT = -1 }; // in place of a name's index

typedef struct {
    cs_pickle_reader *reader;
    cs_pickled **stack, **memo;
    int depth, memo_count;
    int marks[MOST_MARKS], mark_count;
    bool damaged;
} machine;

// Once the machine is damaged its calls do no harm, so one check after each operation is enough.
static const uint8_t *take_bytes(machine *self, uint64_t count) {
    self->damaged |= count > (uint64_t)(self->reader->end - self->reader->next);
    if (self->damaged)
        return NULL;
    self->reader->next += count;
    return self->reader->next - count;
}

static uint64_t take_number(machine *self, int bytes) {
    const uint8_t *digits = take_bytes(self, bytes);
    uint64_t number = 0;
    while (digits && bytes-- > 0)
        number = number << 8 | digits[bytes];
    return number;
}

static void append(cs_pickled ***list, int *count, cs_pickled *object) {
    *list = cs_grow(*list, *count, sizeof(cs_pickled *));
    (*list)[(*count)++] = object;
}

static cs_pickled *push_new(machine *self, cs_pickled_kind kind, int64_t integer) {
    cs_pickled *object = cs_alloc(1, sizeof *object);
    *object = (cs_pickled){kind, .integer = integer, .older = self->reader->newest};
    append(&self->stack, &self->depth, self->reader->newest = object);
    return object;
}

// The object with `above` others on top of it, or NULL.
static cs_pickled *peek(machine *self, int above) {
    self->damaged |= above < 0 || above >= self->depth;
    return self->damaged ? NULL : self->stack[self->depth - 1 - above];
}

// How many objects lie above the latest mark, which it removes.
static int pop_mark(machine *self) {
    return self->mark_count > 0 ? self->depth - self->marks[--self->mark_count] : -1;
}

// Moves the top `count` objects into the one below them.
static void add_items(machine *self, cs_pickled_kind kind, int count) {
    cs_pickled *holder = peek(self, count);
    self->damaged |= !holder || holder->kind != kind || (kind == CS_PICKLED_DICT && count % 2);
    if (self->damaged)
        return;
    self->depth -= count;
    for (int i = 0; i < count; i++)
        append(&holder->items, &holder->count, self->stack[self->depth + i]);
}

// Replaces the top `count` objects with a new one that holds them.
static void gather(machine *self, cs_pickled_kind kind, int count) {
    cs_pickled *holder = push_new(self, kind, 0);
    if (!peek(self, count))
        return;
    cs_pickled **first = self->stack + self->depth - 1 - count;
    memmove(first + 1, first, count * sizeof(cs_pickled *));
    *first = holder;
    add_items(self, kind, count);
}

static void push_long(machine *self) {
    const int bytes = (int)take_number(self, 1);
    if (bytes < 1 || bytes > 7) {
        take_bytes(self, bytes);
        push_new(self, bytes ? CS_PICKLED_OTHER : CS_PICKLED_INTEGER, 0);
        return;
    }
    const int64_t sign = INT64_C(1) << (8 * bytes - 1);
    push_new(self, CS_PICKLED_INTEGER, ((int64_t)take_number(self, bytes) ^ sign) - sign);
}

static void push_text(machine *self) {
    const uint64_t length = take_number(self, 4);
    self->damaged |= length > INT32_MAX;
    cs_pickled *text = push_new(self, CS_PICKLED_TEXT, 0);
    text->text = (const char *)take_bytes(self, length);
    text->count = text->text ? (int)length : 0;
}

// Two lines name a module and something in it.
static bool push_name(machine *self, cs_error *error) {
    char name[128];
    size_t length = 0;
    for (int lines = 0; lines < 2 && !self->damaged; length++) {
        const int letter = (int)take_number(self, 1);
        lines += letter == '\n';
        name[length] = (char)(letter == '\n' ? '.' : letter);
        self->damaged |= length == sizeof name - 1 || (letter != '\n' && (letter <= ' ' || letter > '~'));
    }
    if (self->damaged)
        return true;
    name[length - 1] = '\0';
    const char *const *names = self->reader->names;
    int index = strcmp(name, "collections.OrderedDict") == 0 ? ORDERED_DICT : 0;
    while (index >= 0 && names[index] && strcmp(names[index], name) != 0)
        index++;
    push_new(self, CS_PICKLED_NAME, index);
    return index < 0 || names[index] ||
           cs_fail(error, "it asks Python for %s, which is no part of a state dict; %s", name, REMEDY);
}

static void reduce(machine *self) {
    const cs_pickled *name = peek(self, 1), *arguments = peek(self, 0);
    self->damaged |= !name || !arguments || name->kind != CS_PICKLED_NAME ||
                     arguments->kind != CS_PICKLED_SEQUENCE ||
                     (name->integer == ORDERED_DICT && arguments->count > 0);
    if (self->damaged)
        return;
    self->stack[self->depth - 2] = self->stack[self->depth - 1];
    self->depth--;
    if (name->integer == ORDERED_DICT) {
        self->depth--;
        push_new(self, CS_PICKLED_DICT, 0);
        return;
    }
    gather(self, CS_PICKLED_CALL, 1);
    self->stack[self->depth - 1]->integer = name->integer;
}

// Python numbers its entries in order.
static void remember(machine *self, uint64_t index) {
    cs_pickled *top = peek(self, 0);
    self->damaged |= index != (uint64_t)self->memo_count;
    append(&self->memo, &self->memo_count, top);
}

static void recall(machine *self, uint64_t index) {
    self->damaged |= index >= (uint64_t)self->memo_count;
    if (!self->damaged)
        append(&self->stack, &self->depth, self->memo[index]);
}

static bool operate(machine *self, int operation, cs_error *error) {
    switch (operation) {
    case PROTO:
        take_number(self, 1);
        break;
    case MARK:
        self->damaged |= self->mark_count == MOST_MARKS;
        if (!self->damaged)
            self->marks[self->mark_count++] = self->depth;
        break;
    case BINFLOAT:
    case NONE:
        take_bytes(self, operation == BINFLOAT ? sizeof(double) : 0);
        push_new(self, CS_PICKLED_OTHER, 0);
        break;
    case NEWTRUE:
    case NEWFALSE:
        push_new(self, CS_PICKLED_INTEGER, operation == NEWTRUE);
        break;
    case BININT:
        push_new(self, CS_PICKLED_INTEGER, (int32_t)take_number(self, 4));
        break;
    case BININT1:
    case BININT2:
        push_new(self, CS_PICKLED_INTEGER, (int64_t)take_number(self, operation == BININT1 ? 1 : 2));
        break;
    case LONG1:
        push_long(self);
        break;
    case BINUNICODE:
        push_text(self);
        break;
    case EMPTY_TUPLE:
    case EMPTY_LIST:
    case EMPTY_DICT:
        push_new(self, operation == EMPTY_DICT ? CS_PICKLED_DICT : CS_PICKLED_SEQUENCE, 0);
        break;
    case TUPLE:
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        gather(self, CS_PICKLED_SEQUENCE, operation == TUPLE ? pop_mark(self) : operation - TUPLE1 + 1);
        break;
    case APPEND:
    case APPENDS:
        add_items(self, CS_PICKLED_SEQUENCE, operation == APPEND ? 1 : pop_mark(self));
        break;
    case SETITEM:
    case SETITEMS:
        add_items(self, CS_PICKLED_DICT, operation == SETITEM ? 2 : pop_mark(self));
        break;
    case BINPUT:
    case LONG_BINPUT:
        remember(self, take_number(self, operation == BINPUT ? 1 : 4));
        break;
    case BINGET:
    case LONG_BINGET:
        recall(self, take_number(self, operation == BINGET ? 1 : 4));
        break;
    case GLOBAL:
        return push_name(self, error);
    case REDUCE:
        reduce(self);
        break;
    case BINPERSID:
        gather(self, CS_PICKLED_OUTSIDE, 1);
        break;
    case BUILD: // only a state dict's _metadata, which says nothing of its tensors
        self->depth -= peek(self, 1) != NULL;
        break;
    default:
        if (REFUSED[operation])
            return cs_fail(error, "it uses the pickle operation %s, which a state dict does not need; %s",
                           REFUSED[operation], REMEDY);
        self->damaged = true;
    }
    return true;
}

const cs_pickled *cs_pickle_read(cs_pickle_reader *reader, cs_error *error) {
    machine self = {.reader = reader};
    bool ok = true;
    for (int operation; ok && (operation = (int)take_number(&self, 1)) != STOP && !self.damaged;)
        ok = ++reader->operations <= MOST_OPERATIONS
                 ? operate(&self, operation, error)
                 : cs_fail(error, "its pickle has more than %d operations, which is the limit; %s",
                           MOST_OPERATIONS, REMEDY);
    const cs_pickled *result = ok ? peek(&self, 0) : NULL;
    if (ok && !result)
        cs_error_set(error, CS_EXIT_FAILED, "it is damaged or cut short; copy it again");
    free(self.stack);
    free(self.memo);
    return result;
}

void cs_pickle_reader_free(cs_pickle_reader *reader) {
    for (cs_pickled *object; (object = reader->newest); free(object)) {
        reader->newest = object->older;
        free(object->items);
    }
}

bool cs_pickled_is_text(const cs_pickled *object, const char *text) {
    return object->kind == CS_PICKLED_TEXT && (size_t)object->count == strlen(text) &&
           memcmp(object->text, text, object->count) == 0;
}

const cs_pickled *cs_pickled_entry(const cs_pickled *dict, const char *key) {
    for (int i = 0; dict->kind == CS_PICKLED_DICT && i < dict->count; i += 2)
        if (cs_pickled_is_text(dict->items[i], key))
            return dict->items[i + 1];
    return NULL;
}
