libclimseg_a_SOURCES += \
	src/net/backend.h \
	src/net/dropout.h \
	src/net/graph.h \
	src/net/network.h
