# "make with_console=yes" builds the web page into the gateway, with Node.js and npm.
# Later runs of make keep it there, until one says with_console=no.
with_console ?= $(if $(wildcard build/console/console_files.h),yes,no)

CONSOLE_OBJECT = src/programs/gateway/console_page.o

ifeq ($(with_console),yes)
$(CONSOLE_OBJECT): build/console/console_files.h
$(CONSOLE_OBJECT): PROGRAM_CPPFLAGS += -DWITH_CONSOLE -iquote build/console

# PGXS makes every file secondary, so make would not miss it after a build without it.
ifeq ($(wildcard build/console/console_files.h),)
.PHONY: build/console/console_files.h
endif
else ifneq ($(wildcard build/console/console_files.h),)
$(shell rm -rf build/console $(CONSOLE_OBJECT) $(CONSOLE_OBJECT:.o=.d))
endif

build/console/console_files.h: console/build.js console/package-lock.json $(wildcard console/src/* console/src/*/*)
	[ console/node_modules/.package-lock.json -nt console/package-lock.json ] || \
		npm ci --prefix console --omit dev --ignore-scripts --no-audit --no-fund --loglevel error
	node console/build.js $@
