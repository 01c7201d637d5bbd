PG_CONFIG ?= pg_config

EXTENSION = schema_registry
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
MODULE_big = schema_registry

SOURCES = $(wildcard src/*.c src/*/*.c src/formats/*/*.c)
OBJS = $(SOURCES:.c=.o)

PG_CPPFLAGS = -iquote src -MMD -MP
SHLIB_LINK = -ljansson -lavro -lz -lsnappy -lzstd -lpcre2-8

# Calls inside the library go straight to our own functions, and never to a
# server function of the same name.
SHLIB_LINK += -Wl,-Bsymbolic
PG_CFLAGS = -fno-semantic-interposition

# The decoder calls memcpy for every string, and is faster without the extra jump.
PG_CFLAGS += -fno-plt

# The script of the first version is sql/NN_topic.sql, joined in order. The server
# reaches later versions from there through the upgrade steps.
BASE_VERSION = 1.0
SQL_TOPICS = $(sort $(wildcard sql/[0-9][0-9]_*.sql))
DATA_built = build/$(EXTENSION)--$(BASE_VERSION).sql
DATA = $(wildcard sql/$(EXTENSION)--*--*.sql)

REGRESS = $(sort $(basename $(notdir $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --encoding=UTF8 --no-locale
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = $(REGRESS_OPTS) --outputdir=.

EXTRA_CLEAN = build $(OBJS:.o=.d)

# Parts with dependencies of their own add themselves to the build.
include $(wildcard src/*/*/build.mk)
ifeq ($(with_sanitizers),yes)
include test/fuzz/build.mk
endif

# Nothing here is small enough for the JIT to inline, so no bitcode is built.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

ifneq ($(findstring -conda-,$(host_tuple)),)
include packaging/conda/system-compiler.mk
endif

$(DATA_built): $(SQL_TOPICS)
	@mkdir -p $(@D)
	cat $^ > $@

# Choosing another server or other options rebuilds everything.
CONFIGURATION := $(bindir) $(VERSION) $(CC) $(COPT) $(with_protobuf) $(with_gateway) $(with_kafka)
ifneq ($(CONFIGURATION),$(file <build/configuration))
.PHONY: build/configuration
endif

build/configuration:
	@mkdir -p $(@D)
	@echo '$(CONFIGURATION)' > $@

$(OBJS) $(patsubst %.c,%.o,$(wildcard src/programs/*/*.c)): build/configuration

# The last commit, as an archive for PGXN, whose versions have three parts.
DIST = $(EXTENSION)-$(EXTVERSION).0

.PHONY: dist
dist:
	@mkdir -p build
	git archive --prefix=$(DIST)/ --output=build/$(DIST).zip HEAD

print-%:
	@echo '$($*)'

-include $(OBJS:.o=.d)
