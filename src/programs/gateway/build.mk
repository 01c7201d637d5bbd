# schema-registry-gateway is a client program, built beside the extension and
# sharing no code with it. "make with_gateway=no" leaves it out.

with_gateway ?= yes

GATEWAY = schema-registry-gateway
GATEWAY_OBJS = $(patsubst %.c,%.o,$(wildcard src/programs/gateway/*.c))
GATEWAY_CPPFLAGS = -I$(libpq_srcdir)

PG_CPPFLAGS += -DEXTENSION_VERSION=$(EXTVERSION)

EXTRA_CLEAN += $(GATEWAY) $(GATEWAY_OBJS) $(GATEWAY_OBJS:.o=.d)

ifneq ($(with_gateway),no)

# PGXS builds these with "all" and installs them into bindir.
SCRIPTS_built += $(GATEWAY)

# PGXS is read after this file, and its "all" must stay the default goal.
.DEFAULT_GOAL = all

$(GATEWAY): $(GATEWAY_OBJS)
	$(CC) $(CFLAGS) $(PTHREAD_CFLAGS) $^ -L$(pkglibdir) $(LDFLAGS) $(LDFLAGS_EX) \
		-lpgcommon -lpgport $(libpq) -lmicrohttpd -ljansson -lm -o $@

$(GATEWAY_OBJS): %.o: %.c | gateway-headers
	$(CC) $(CFLAGS) $(PTHREAD_CFLAGS) $(CPPFLAGS) $(GATEWAY_CPPFLAGS) -c $< -o $@

.PHONY: gateway-headers
gateway-headers:
	@$(CC) $(filter-out -MMD -MP,$(CPPFLAGS)) $(GATEWAY_CPPFLAGS) -E -x c /dev/null \
		-include microhttpd.h -include libpq-fe.h >/dev/null || { \
		echo "$(GATEWAY) needs the headers of libmicrohttpd and libpq."; \
		echo "Install them (on Debian, libmicrohttpd-dev and libpq-dev),"; \
		echo "or leave the gateway out with: make with_gateway=no"; \
		exit 1; } >&2

-include $(GATEWAY_OBJS:.o=.d)

endif
