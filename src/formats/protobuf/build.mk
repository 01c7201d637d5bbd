# Protobuf schemas are parsed by libprotobuf. "make with_protobuf=no" does without.
#
# It takes longer to load than all the rest, so it is linked into a module of its own,
# which a connection loads when it first parses a schema.
with_protobuf ?= yes

PARSER_MODULE = schema_registry_protobuf$(DLSUFFIX)
PARSER_OBJS = $(addprefix src/formats/protobuf/parser/,edition.o module.o parser.o)

EXTRA_CLEAN += $(PARSER_OBJS) $(PARSER_OBJS:.o=.d)

ifeq ($(with_protobuf),no)
PG_CPPFLAGS += -DWITHOUT_PROTOBUF
else

# PGXS is read after this file, and its "all" must stay the default goal.
.DEFAULT_GOAL = all

all: build/protobuf_parser.so
install: install-parser-module
uninstall: uninstall-parser-module

.PHONY: install-parser-module uninstall-parser-module

build/protobuf_parser.so: $(PARSER_OBJS)
	$(CXX) -shared $^ $(LDFLAGS) $(LDFLAGS_SL) -lprotobuf -o $@

install-parser-module: build/protobuf_parser.so
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_SHLIB) $< '$(DESTDIR)$(pkglibdir)/$(PARSER_MODULE)'

uninstall-parser-module:
	rm -f '$(DESTDIR)$(pkglibdir)/$(PARSER_MODULE)'

$(PARSER_OBJS): build/configuration

-include $(PARSER_OBJS:.o=.d)
endif
