#include "core/base/text_stream.h"

#include <stdlib.h>

static void discard(void *object, size_t size) {
    (void)size;
    cs_text_stream *stream = object;
    fclose(stream->file);
    free(stream->text);
}

FILE *cs_text_stream_open(cs_text_stream *stream) {
    stream->file = open_memstream(&stream->text, &stream->size);
    if (!stream->file)
        return cs_adopt(NULL);
    cs_hold(discard, stream, 0);
    return stream->file;
}

char *cs_text_stream_close(cs_text_stream *stream) {
    cs_let_go(stream);
    const bool failed = ferror(stream->file);
    if (fclose(stream->file) == 0 && !failed)
        return cs_adopt(stream->text);
    free(stream->text);
    return cs_adopt(NULL);
}
