# The tracer library, static and shared, with its pkg-config file and its example, in $(BUILD)/tracer.
# `make tracer` builds these alone and needs only a compiler, which may be a cross compiler:
#   make tracer CC=aarch64-linux-gnu-gcc BUILD=build/arm64

TRACER_ABI := 1
TRACER_DIR := $(BUILD)/tracer
TRACER_SOURCES := $(sort $(wildcard lib/onboard/tracer/*.c))
TRACER_HEADER := lib/onboard/tracer/boardprof_tracer.h
# Position-independent and with every symbol hidden, so that a plugin can contain it.
TRACER_STATIC := $(TRACER_DIR)/libboardprof-tracer.a
TRACER_SHARED := $(TRACER_DIR)/libboardprof-tracer.so.$(TRACER_ABI)
TRACER_COMPILE := $(CC) -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(WARNINGS) -pthread \
	$(SANITIZERS) $(CPPFLAGS) $(CFLAGS)

# $(call tracer_pc,INCLUDEDIR,LIBDIR) prints the pkg-config file.
tracer_pc = sed -e 's|@INCLUDEDIR@|$1|' -e 's|@LIBDIR@|$2|' -e 's|@VERSION@|$(VERSION)|' \
	lib/onboard/tracer/boardprof-tracer.pc.in

.PHONY: tracer
all: tracer
tracer: $(TRACER_STATIC) $(TRACER_SHARED) $(TRACER_DIR)/boardprof-tracer.pc $(TRACER_DIR)/pipeline

$(TRACER_DIR)/flags: FORCE
	$(call remember,$(TRACER_COMPILE) $(LDFLAGS) $(TRACER_SOURCES))

$(TRACER_DIR)/shared/%.o: TRACER_EXPORTS := -DBPT_BUILD_SHARED
define tracer_object
$(TRACER_DIR)/$1/%.o: lib/onboard/tracer/%.c $(wildcard lib/onboard/tracer/*.h) $(TRACER_DIR)/flags
	$$(call say,CC,$$@)
	@mkdir -p $$(@D)
	$$(Q)$$(TRACER_COMPILE) -Ilib -fPIC -fvisibility=hidden $$(TRACER_EXPORTS) -c -o $$@ $$<
endef
$(foreach kind,static shared,$(eval $(call tracer_object,$(kind))))

$(TRACER_STATIC): $(TRACER_SOURCES:lib/onboard/tracer/%.c=$(TRACER_DIR)/static/%.o)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

# nodelete: threads and fork() call into the library after dlclose().
$(TRACER_SHARED): $(TRACER_SOURCES:lib/onboard/tracer/%.c=$(TRACER_DIR)/shared/%.o)
	$(call say,LINK,$@)
	$(Q)$(TRACER_COMPILE) $(LDFLAGS) -shared -Wl,-soname,$(@F) -Wl,-z,nodelete \
		-Wl,-Bsymbolic-functions -o $@ $^
	$(Q)ln -sf $(@F) $(basename $@)

# For use without installing: PKG_CONFIG_PATH=build/tracer.
$(TRACER_DIR)/boardprof-tracer.pc: lib/onboard/tracer/boardprof-tracer.pc.in Makefile $(TRACER_DIR)/flags
	$(Q)$(call tracer_pc,$${pcfiledir}/include,$${pcfiledir}) >$@

$(TRACER_DIR)/include/%.h: lib/onboard/tracer/%.h
	@mkdir -p $(@D)
	$(Q)cp $< $@
tracer: $(TRACER_DIR)/include/$(notdir $(TRACER_HEADER))

# Programs that use the library: the example, the tests' host and the benchmark.
TRACER_USERS := examples/pipeline tests/onboard/tracer bench/tracer
$(TRACER_DIR)/pipeline: examples/pipeline/pipeline.c
$(TRACER_DIR)/host: $(wildcard tests/onboard/tracer/*.[ch])
$(TRACER_DIR)/cost: bench/tracer/cost.c
$(addprefix $(TRACER_DIR)/,pipeline host cost): $(TRACER_HEADER) $(TRACER_STATIC)
	$(call say,LINK,$@)
	$(Q)$(TRACER_COMPILE) -Ilib -Ilib/onboard/tracer $(LDFLAGS) -o $@ $(filter %.c,$^) $(TRACER_STATIC)

# They name the header as users do, also when they are linted.
$(foreach dir,$(TRACER_USERS),$(BUILD)/obj/$(dir)/%.o): private COMPILE += -Ilib/onboard/tracer
$(foreach dir,$(TRACER_USERS),$(BUILD)/tidy/$(dir)/%.ok): \
	private SOURCE_FLAGS += -Ilib/onboard/tracer

test-programs: $(TRACER_DIR)/host $(BUILD)/tests/tracer_dump
