# Builds into $(BUILD)/bin. Sources are found by folder, so a new file needs no entry here.
VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

MAKEFLAGS += --no-builtin-rules
ifeq ($(filter -j%,$(MAKEFLAGS))$(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

SETUP_GOALS := $(filter setup setup-development,$(MAKECMDGOALS))
ifneq ($(SETUP_GOALS),)

# The other goals run in a second make, which finds the libraries and compilers that were installed.
OTHER_GOALS := $(filter-out $(SETUP_GOALS),$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS) after-setup
.NOTPARALLEL:

$(SETUP_GOALS):
	@share/packaging/install-packages.sh share/packaging/debian-packages$(@:setup%=%)

$(OTHER_GOALS): after-setup
	@:

after-setup: $(SETUP_GOALS)
	@$(MAKE) --no-print-directory $(OTHER_GOALS)

else

comma := ,
# An optional library is used if it is found, unless WITHOUT names it. share/doc/installing.md says what each adds.
REQUIRED_PACKAGES := otf2 libzstd libxxhash sqlite3 zlib json-c
OPTIONAL_PACKAGES := libisal libdw libarchive expat ncursesw
FOUND_PACKAGES := $(foreach name,$(filter-out $(WITHOUT),$(OPTIONAL_PACKAGES)),$(shell $(PKG_CONFIG) $(name) && echo $(name)))
PACKAGES := $(REQUIRED_PACKAGES) $(strip $(FOUND_PACKAGES))
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wwrite-strings -Wundef -Wvla -Wno-missing-field-initializers
# -fwrapv: sums of numbers from a damaged file may wrap, but must not be undefined. -fPIC: the recorder links the library.
# -fno-tree-slp-vectorize: packing a record's fields into one vector store slows the hot loops by a third.
# For x86, GCC clears a struct of 100 bytes with `rep stos`, which takes several times as long as calling memset.
QUICK_CLEARING := $(shell $(CC) -mstringop-strategy=libcall -E -x c /dev/null >/dev/null 2>&1 && echo -mstringop-strategy=libcall)
EVT_CFLAGS = -std=c11 -fwrapv -pthread -fno-tree-slp-vectorize $(QUICK_CLEARING) -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections $(WARNINGS)
EVT_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DEVT_VERSION='"$(VERSION)"' -Ilib -I. -I$(BUILD)/generated \
	$(patsubst -I%,-isystem %,$(filter-out -D_XOPEN_SOURCE=% -D_DEFAULT_SOURCE,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)))
# Each program keeps only the libraries that it calls.
EVT_LDFLAGS = -pthread -Wl,--as-needed -Wl,--gc-sections
# A library under a prefix of its own, named by PKG_CONFIG_PATH, is found at run time too.
PACKAGE_LIBRARIES := $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null)
RUN_PATHS := $(patsubst -L%,-Wl$(comma)-rpath$(comma)%,$(filter -L%,$(PACKAGE_LIBRARIES)))
LIBRARIES := $(PACKAGE_LIBRARIES) $(RUN_PATHS) -lstdc++ -lm

COMPILE = $(CC) $(EVT_CPPFLAGS) $(CPPFLAGS) $(EVT_CFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(EVT_LDFLAGS) $(LDFLAGS)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

LEFT_OUT := $(if $(filter ncursesw,$(PACKAGES)),,cmd/evt-view.c lib/browser/%)
LIBRARY_SOURCES := $(sort $(filter-out $(LEFT_OUT) lib/record/mpi/% lib/record/core/% lib/record/io/% lib/record/plain/%,$(shell find lib -name '*.c')))
FORMAT_SOURCES := $(sort $(shell find formats -name '*.c'))
ARCHIVES := $(BUILD)/lib/libevtformats.a $(BUILD)/lib/libevtcore.a
ARCHIVE_GROUP := -Wl,--start-group $(ARCHIVES) -Wl,--end-group
PROGRAMS := $(patsubst cmd/%.c,$(BUILD)/bin/%,$(filter-out $(LEFT_OUT),$(wildcard cmd/*.c)))

.PHONY: all clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS)

ifeq ($(PACKAGE_LIBRARIES)$(filter clean dist uninstall,$(MAKECMDGOALS)),)
$(error Libraries are missing: $(shell for name in $(PACKAGES); do $(PKG_CONFIG) $$name || echo $$name; done). \
	Run 'make setup', or name their folders in PKG_CONFIG_PATH)
endif

# Defines HAVE_LIBISAL and the like as 1 or 0. It is rewritten only when they change, to spare a rebuild.
OPTIONAL_HEADER := $(BUILD)/generated/optional_libraries.h
GENERATED := $(OPTIONAL_HEADER)
$(OPTIONAL_HEADER): FORCE
	@mkdir -p $(@D)
	@printf '#define HAVE_%s %s\n' $(foreach name,$(OPTIONAL_PACKAGES),$(name) $(if $(filter $(name),$(PACKAGES)),1,0)) | \
		sed 's/HAVE_.*/\U&/' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/obj/%.o: %.c Makefile | $(OPTIONAL_HEADER)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/lib/libevtcore.a: $(call objects,$(LIBRARY_SOURCES))
$(BUILD)/lib/libevtformats.a: $(call objects,$(FORMAT_SOURCES))
$(ARCHIVES):
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $< $(ARCHIVE_GROUP) $(STATIC_LIBRARIES) $(LIBRARIES)

# libotf2 calls itself several times for each event, which is an eighth faster in its static library. trace2evt takes
# that if it lies beside the shared one and needs nothing else, unless WITHOUT names static-otf2.
OTF2_FOLDER = $(patsubst -L%,%,$(firstword $(shell $(PKG_CONFIG) --libs-only-L otf2)))
OTF2_ARCHIVE = $(if $(OTF2_FOLDER),$(OTF2_FOLDER)/libotf2.a,$(shell $(CC) -print-file-name=libotf2.a))
$(BUILD)/bin/trace2evt: private STATIC_LIBRARIES = $(if $(filter static-otf2,$(WITHOUT)),,$(shell \
	echo 'int main(void) { return 0; }' | $(CC) $(LDFLAGS) -x c - -x none -o /dev/null \
	-Wl,--whole-archive $(OTF2_ARCHIVE) -Wl,--no-whole-archive -lm 2>/dev/null && echo $(OTF2_ARCHIVE)))

clean:
	rm -rf $(BUILD)

include $(wildcard share/make/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

endif
