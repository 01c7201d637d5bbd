PG_CONFIG ?= pg_config

EXTENSION = schema_registry
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
MODULE_big = schema_registry

SOURCES = $(wildcard src/*.c src/*/*.c src/formats/*/*.c)
OBJS = $(SOURCES:.c=.o)

PG_CPPFLAGS = -iquote src -MMD -MP
SHLIB_LINK = -ljansson -lavro -lz -lsnappy -lzstd -lbz2 -llzma -lpcre2-8

# Calls inside the library go straight to our own functions.
PG_CFLAGS = -fno-semantic-interposition

# Only what the server looks up is exported, so that no name can clash with another library's.
SHLIB_LINK += -Wl,--version-script=build/exports

# The decoder calls memcpy for every string, and is faster without the extra jump.
PG_CFLAGS += -fno-plt

# docs/contributing.md says how the scripts are put together.
SQL_SCHEMA = $(wildcard sql/schema/*.sql)
SQL_FUNCTIONS = $(sort $(wildcard sql/functions/*.sql))
SQL_TARGET_FUNCTIONS = $(filter sql/functions/0%,$(SQL_FUNCTIONS))
SQL_STEP = $(wildcard sql/updates/*--$(EXTVERSION).sql)
SQL_INSTALL = build/$(EXTENSION)--$(EXTVERSION).sql
SQL_UPDATE = build/$(EXTENSION)--$(notdir $(SQL_STEP))
DATA_built = $(SQL_INSTALL) $(SQL_UPDATE)
DATA = $(wildcard sql/released/*.sql)
SCRIPTS = scripts/import-confluent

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

# The folders are prerequisites so that a removed file is noticed.
$(DATA_built): $(SQL_SCHEMA) $(SQL_FUNCTIONS) $(SQL_STEP) sql/schema sql/functions build/configuration

$(SQL_INSTALL):
	cat $(foreach name,$(sort $(notdir $(SQL_SCHEMA) $(SQL_FUNCTIONS))),\
		$(filter %/$(name),$(SQL_SCHEMA) $(SQL_FUNCTIONS))) > $@

$(SQL_UPDATE):
	{ printf '%s\n' '\echo Use "ALTER EXTENSION $(EXTENSION) UPDATE" to load this file. \quit' && \
	  cat $(SQL_TARGET_FUNCTIONS) && sed '/^-- @functions@$$/,$$d' $(SQL_STEP) && \
	  cat $(filter-out $(SQL_TARGET_FUNCTIONS),$(SQL_FUNCTIONS)) && \
	  sed '1,/^-- @functions@$$/d' $(SQL_STEP); } | \
	awk '/^-- @include / { while ((getline line < $$3) > 0) print line; next } 1' > $@

$(shlib): build/exports
build/exports: $(SOURCES) build/configuration
	{ echo '{ global: Pg_magic_func; _PG_init;' && \
	  sed -n 's/^PG_FUNCTION_INFO_V1(\(.*\));/\1; pg_finfo_\1;/p' $(wildcard $(OBJS:.o=.c)) && \
	  echo 'local: *; };'; } > $@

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
