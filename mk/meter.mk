# The meter, which harvest and profile send to a board: $(BUILD)/meter/PROCESSOR, one for CC and one
# for each of these cross compilers that is installed with its static libc. It runs on other
# machines, so CFLAGS and LDFLAGS, which are for this one, do not apply.

METER_CROSS ?= $(if $(SANITIZE),,x86_64-linux-gnu-gcc aarch64-linux-gnu-gcc arm-linux-gnueabihf-gcc)
METER_DIR := $(BUILD)/meter
METERS :=

# $(call meter_rule,COMPILER,PROCESSOR)
define meter_rule
ifeq ($$(filter $(METER_DIR)/$2,$$(METERS)),)
METERS += $(METER_DIR)/$2
$(METER_DIR)/$2: $(wildcard lib/onboard/meter/*.[ch]) mk/meter.mk
	$$(call say,LINK,$$@)
	@mkdir -p $$(@D)
	$$(Q)$1 -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $$(WARNINGS) -Ilib -Os -static -s \
		-Wl,--gc-sections -o $$@ $$(filter %.c,$$^)
endif
endef
add_meter = $(if $(wildcard $(shell $1 -print-file-name=libc.a 2>/dev/null)), \
	$(eval $(call meter_rule,$1,$(firstword $(subst -, ,$(shell $1 -dumpmachine))))))
$(call add_meter,$(CC))
$(foreach compiler,$(METER_CROSS),$(call add_meter,$(compiler)))

.PHONY: meter
all meter: $(METERS)
$(BIN)/harvest $(BIN)/profile: | $(METERS)
