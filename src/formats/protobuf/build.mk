# Protobuf schemas are parsed by libprotobuf. "make with_protobuf=no" does without.
with_protobuf ?= yes

ifneq ($(with_protobuf),no)
SOURCES := $(filter-out src/formats/protobuf/library_absent.c,$(SOURCES))
OBJS += src/formats/protobuf/library.o
SHLIB_LINK += -lprotobuf -lstdc++
endif

EXTRA_CLEAN += $(wildcard src/formats/protobuf/library*.[od])
