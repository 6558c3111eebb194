# make fuzz: runs each target of tests/fuzz under libFuzzer, ASan and UBSan, in build/fuzz.
#   make fuzz FUZZ='chrome config' FUZZ_SECONDS=600
# The tests run the same targets with a seeded mutator, from the objects of their own build.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 120
FUZZ_OBJECTS := $(call objects,$(filter-out tests/fuzz/main_%,$(wildcard tests/fuzz/*.c)))
# Clang's pointer-overflow check rejects NULL + 0, with which a loop over an empty array begins.
FUZZ_SANITIZERS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	-fno-sanitize=pointer-overflow -fno-omit-frame-pointer

.PHONY: fuzz
fuzz:
	@scripts/deps.sh install build test fuzz
	@$(MAKE) $(SUBMAKE) build/fuzz/tests/libfuzzer SANITIZE=1 BUILD=build/fuzz CC=$(FUZZ_CC) \
		SANITIZERS='$(FUZZ_SANITIZERS)'
	PYTHONPATH=tests $(PYTHON) -m fuzz.campaign build/fuzz $(FUZZ_SECONDS) $(FUZZ)

$(BUILD)/tests/fuzz: $(BUILD)/obj/tests/fuzz/main_seeded.o
$(BUILD)/tests/libfuzzer: $(BUILD)/obj/tests/fuzz/main_libfuzzer.o
$(BUILD)/tests/libfuzzer: private override LDLIBS += -fsanitize=fuzzer
$(BUILD)/tests/fuzz $(BUILD)/tests/libfuzzer: $(FUZZ_OBJECTS) $(LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(call link,$(MODULES))

test-programs: $(BUILD)/tests/fuzz
