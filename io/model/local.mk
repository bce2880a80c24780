libclimseg_a_SOURCES += io/model/model.h
