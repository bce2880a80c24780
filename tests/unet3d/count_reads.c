// Linked into a program, it adds a line to the file that READS names whenever a step's fields are read.
#include "io/layout/source.h"

#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
__typeof__(cs_source_read) __real_cs_source_read, __wrap_cs_source_read;

bool __wrap_cs_source_read(const cs_source *source, int step, int classes, cs_request *request,
                           cs_error *error) {
    const char *path = getenv("READS");
    FILE *log = path && request->fields ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s %d\n", source->store.path, step);
        fclose(log);
    }
    return __real_cs_source_read(source, step, classes, request, error);
}
// NOLINTEND(bugprone-reserved-identifier)
