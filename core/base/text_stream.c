#include "core/base/text_stream.h"

#include "core/base/world.h"

static _Noreturn void out_of_memory(void) {
    cs_abort(&(cs_error){CS_EXIT_FAILED, "out of memory for a text; give the job more memory"});
}

FILE *cs_text_stream_open(cs_text_stream *stream) {
    stream->file = open_memstream(&stream->text, &stream->size);
    if (!stream->file)
        out_of_memory();
    return stream->file;
}

char *cs_text_stream_close(cs_text_stream *stream) {
    bool failed = ferror(stream->file);
    if (fclose(stream->file) != 0 || failed || !stream->text)
        out_of_memory();
    return stream->text;
}
