libclimseg_a_SOURCES += io/onnx/onnx.c io/onnx/onnx.h
EXTRA_DIST += io/onnx/schema.proto

if HAVE_PROTOBUF_C
libclimseg_a_SOURCES += \
	io/onnx/array.c io/onnx/array.h \
	io/onnx/assembly.c io/onnx/assembly.h \
	io/onnx/call.c io/onnx/call.h \
	io/onnx/description.c io/onnx/description.h \
	io/onnx/export.c \
	io/onnx/fold.c io/onnx/fold.h \
	io/onnx/graph_writer.c io/onnx/graph_writer.h \
	io/onnx/import.c \
	io/onnx/layouts.c io/onnx/layouts.h \
	io/onnx/operators.c io/onnx/operators.h \
	io/onnx/periodic.c io/onnx/periodic.h \
	io/onnx/pixels.c io/onnx/pixels.h \
	io/onnx/pool.c io/onnx/pool.h \
	io/onnx/translation.c io/onnx/translation.h \
	io/onnx/views.c io/onnx/views.h \
	io/onnx/windows.c io/onnx/windows.h
nodist_libclimseg_a_SOURCES += io/onnx/schema.pb-c.c io/onnx/schema.pb-c.h
CLEANFILES += io/onnx/schema.pb-c.c io/onnx/schema.pb-c.h

# Unlike BUILT_SOURCES, this holds for every target.
$(filter io/onnx/%,$(libclimseg_a_OBJECTS)): io/onnx/schema.pb-c.h
endif

io/onnx/%.pb-c.c io/onnx/%.pb-c.h: io/onnx/%.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/io/onnx/$*.proto
