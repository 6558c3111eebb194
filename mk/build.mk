# Compiling and linking. Every .c file under lib/ goes into one archive, from which each program
# takes what it uses, so a new file needs no rule.

MAKEFLAGS += --no-builtin-rules
PKG_CONFIG ?= pkg-config
PROTOC_C ?= protoc-c
JOBS := $(shell nproc 2>/dev/null || echo 1)
SUBMAKE = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

ifdef SANITIZE
BUILD := build/sanitize
BIN := $(BUILD)/bin
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# Tests make thousands of short runs, so with GCC this build is made to compile, link and start
# quickly. Only the code that all of a large input goes through is made to run quickly.
ifeq ($(CFLAGS)$(findstring clang,$(shell $(CC) --version)),)
INLINE_CHECKS := --param asan-instrumentation-with-call-threshold
CFLAGS := -Og -g1 $(INLINE_CHECKS)=0 -Wno-maybe-uninitialized
$(foreach dir,base io stats,$(BUILD)/obj/lib/$(dir)/%.o): \
	private COMPILE += -O1 $(INLINE_CHECKS)=7000
SANITIZED_LINK := -no-pie -static-libasan -static-libubsan \
	$(if $(shell command -v ld.gold),-fuse-ld=gold)
endif
CFLAGS ?= -O1 -g1
else
CFLAGS ?= -O2 $(if $(CI),,-g)
BUILD := build
BIN := bin
endif

ifdef V
say = @:
else
say = @printf '  %-6s %s\n' $1 $2
Q := @
endif

MODULES := $(sort $(foreach list,$(filter MODULES_%,$(.VARIABLES)),$($(list))))
MODULE_CFLAGS := $(patsubst -I%,-isystem %,$(foreach module,$(MODULES), \
	$(shell $(PKG_CONFIG) --cflags-only-I $(module) 2>/dev/null)))
WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers $(if $(CI),-Werror)
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DBOARDPROF_VERSION=\"$(VERSION)\" \
	-Ilib -I$(BUILD)/gen -I$(BUILD)/gen/proto $(MODULE_CFLAGS) $(WARNINGS)
COMPILE := $(CC) $(SOURCE_FLAGS) -pthread $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
# libiberty, which demangles what libdw and libelf find, is no module of pkg-config.
link = $(CC) -pthread $(SANITIZERS) $(SANITIZED_LINK) $(CFLAGS) $(LDFLAGS) -o $@ \
	$(filter %.o %.a,$^) -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $1) \
	$(if $(filter libdw,$1),-liberty) -lm $(LDLIBS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
LIB_SOURCES := $(sort $(shell find lib -name '*.c' ! -path 'lib/onboard/gst-plugin/*' \
	! -path 'lib/onboard/meter/*'))
LIBRARY := $(BUILD)/libboardprof.a

# A script, style sheet or page under lib/ becomes a list of bytes with a final NUL:
#   static const char script[] = {
#   #include "remote/guard.sh.inc"
#   };
EMBEDDED := $(patsubst lib/%,$(BUILD)/gen/%.inc, \
	$(shell find lib -name '*.sh' -o -name '*.js' -o -name '*.css' -o -name '*.html'))

# protobuf-c's code for the schemas.
PROTO_DIR := lib/chromeos/records/proto
PROTOS := $(shell find $(PROTO_DIR) -name '*.proto')
PROTO_SOURCES := $(patsubst $(PROTO_DIR)/%.proto,$(BUILD)/gen/proto/%.pb-c.c,$(PROTOS)) \
	$(BUILD)/gen/proto/mediapipe.pb-c.c

.PHONY: libraries FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

all: $(addprefix $(BIN)/,$(PROGRAMS))

libraries:
	@missing=; command -v $(firstword $(CC)) >/dev/null || missing=" $(CC)"; \
	command -v $(PROTOC_C) >/dev/null || missing="$$missing $(PROTOC_C)"; \
	for module in $(MODULES); do \
		$(PKG_CONFIG) --exists $$module 2>/dev/null || missing="$$missing $$module"; \
	done; \
	[ -z "$$missing" ] || { echo "Missing:$$missing. Run 'make deps' to install." >&2; exit 1; }

# These files change only with their text, so that what depends on them is rebuilt when
# the flags change or a source file goes away.
quote = '$(subst ','\'',$1)'
remember = @mkdir -p $(@D); text=$(call quote,$1); \
	printf '%s\n' "$$text" | cmp -s - $@ || printf '%s\n' "$$text" >$@
$(BUILD)/flags: libraries | $(BUILD)/settings
	$(call remember,$(COMPILE) $(LDFLAGS) $(LDLIBS))
$(BUILD)/sources: FORCE
	$(call remember,$(LIB_SOURCES))

# What the user set for this build, as a shell script, for `make install` to build alike.
SETTINGS := CC AR CPPFLAGS CFLAGS LDFLAGS LDLIBS PROTOC_C CI \
	PKG_CONFIG PKG_CONFIG_PATH PKG_CONFIG_LIBDIR PKG_CONFIG_SYSROOT_DIR
setting = $(if $(filter command environment,$(origin $1)),export $1=$(call quote,$(value $1)),unset $1);
$(BUILD)/settings: libraries
	$(call remember,$(foreach name,$(SETTINGS),$(call setting,$(name))))

$(BUILD)/gen/%.inc: lib/%
	@mkdir -p $(@D)
	$(Q){ od -An -v -tu1 $< | sed 's/[0-9][0-9]*/(char)&,/g'; echo 0; } >$@

PROTO_PATH := $(PROTO_DIR):lib/formats/mediapipe
vpath %.proto $(PROTO_PATH)
$(BUILD)/gen/proto/%.pb-c.c: %.proto $(PROTOS) | libraries
	$(call say,PROTO,$<)
	@mkdir -p $(BUILD)/gen/proto
	$(Q)$(PROTOC_C) --proto_path=$(PROTO_PATH) --c_out=$(BUILD)/gen/proto $<

$(BUILD)/obj/%.o: %.c $(BUILD)/flags | $(EMBEDDED) $(PROTO_SOURCES)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(COMPILE) -MMD -MP -c -o $@ $<

$(LIBRARY): $(call objects,$(LIB_SOURCES) $(PROTO_SOURCES)) $(BUILD)/sources
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(addprefix $(BIN)/,$(PROGRAMS)): $(BIN)/%: $$(call objects,$$(wildcard cmd/$$*/*.c)) $(LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(call link,$(MODULES_$*))

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
