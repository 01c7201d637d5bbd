# Client programs are built beside the extension, and share no code with it.
#
#	$(eval $(call client_program,FOLDER,LIBRARIES,HEADERS,PACKAGES))
#
# builds schema-registry-FOLDER from src/programs/FOLDER and this folder, unless
# with_FOLDER is "no". The last three name what it needs beyond libpq, libmicrohttpd
# and jansson: linker flags, headers to check for, and their Debian packages.

program_objects = $(patsubst %.c,%.o,$(wildcard src/programs/$(1)/*.c))
PROGRAM_OBJS = $(call program_objects,*)
PROGRAM_CPPFLAGS = -I$(libpq_srcdir)

PG_CPPFLAGS += -DEXTENSION_VERSION=$(EXTVERSION)
EXTRA_CLEAN += $(PROGRAM_OBJS) $(PROGRAM_OBJS:.o=.d)

# PGXS is read after this file, and its "all" must stay the default goal.
.DEFAULT_GOAL = all

$(PROGRAM_OBJS): %.o: %.c
	$(CC) $(CFLAGS) $(PTHREAD_CFLAGS) $(CPPFLAGS) $(PROGRAM_CPPFLAGS) -c $< -o $@

src/programs/common/command_line.o: $(EXTENSION).control

-include $(PROGRAM_OBJS:.o=.d)

define client_program
with_$(1) ?= yes
EXTRA_CLEAN += schema-registry-$(1)

ifneq ($$(with_$(1)),no)

# PGXS builds these with "all" and installs them into bindir.
SCRIPTS_built += schema-registry-$(1)

schema-registry-$(1): $(call program_objects,$(1)) $(call program_objects,common)
	$$(CC) $$(CFLAGS) $$(PTHREAD_CFLAGS) $$^ -L$$(pkglibdir) $$(LDFLAGS) $$(LDFLAGS_EX) \
		-lpgcommon -lpgport $$(libpq) -lmicrohttpd -ljansson $(2) -lm -o $$@

$(call program_objects,$(1)) $(call program_objects,common): | $(1)-headers

.PHONY: $(1)-headers
$(1)-headers:
	@$$(CC) $$(filter-out -MMD -MP,$$(CPPFLAGS)) $$(PROGRAM_CPPFLAGS) -E -x c /dev/null \
		$(addprefix -include ,microhttpd.h libpq-fe.h $(3)) >/dev/null || { \
		echo "schema-registry-$(1) needs headers that are missing. Install them"; \
		echo "(on Debian: $(strip libmicrohttpd-dev libpq-dev $(4))),"; \
		echo "or leave the program out with: make with_$(1)=no"; \
		exit 1; } >&2

endif
endef
