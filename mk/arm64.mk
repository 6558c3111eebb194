# Cross builds for arm64 on Debian, against the libraries that `make deps-arm64` installs.
# test-arm64 runs the unit tests, and the programs' tests that need no board, under qemu-user.

ARM64 := build/arm64-linux-gnu
ARM64_MAKE = $(MAKE) $(SUBMAKE) BUILD=$(ARM64) BIN=$(ARM64)/bin SANITIZE= \
	CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar PKG_CONFIG=aarch64-linux-gnu-pkg-config
EMULATED := $(ARM64)/emulated
# Emulated, the simulations of test_statistics take minutes.
ARM64_TESTS := -k 'not test_statistics' tests/unit/test_units.py tests/onboard/test_tracer.py::test_on_arm64 \
	tests/measures/test_analyze_numbers.py \
	$(patsubst %,tests/formats/test_%.py,merge apitrace_reading spans_reading)

.PHONY: deps-arm64 arm64 test-arm64
deps-arm64:
	@scripts/deps.sh install build cross
	@DEPS_ARCH=arm64 scripts/deps.sh install libraries

arm64:
	@command -v aarch64-linux-gnu-pkg-config >/dev/null || \
		{ echo "Missing: the arm64 libraries. Run 'make deps-arm64' to install." >&2; exit 1; }
	@+$(ARM64_MAKE) all

# The tests run scripts that stand in for the programs.
test-arm64: arm64
	@scripts/deps.sh install test
	@+$(ARM64_MAKE) $(UNIT_TESTS:$(BUILD)/%=$(ARM64)/%) $(ARM64)/tests/tracer_dump
	@mkdir -p $(addprefix $(EMULATED)/,bin tests tracer)
	@for program in $$(cd $(ARM64) && find bin tests tracer -type f -executable); do \
		printf '#!/bin/sh\nexec qemu-aarch64 "$${0%%/*}/../../%s" "$$@"\n' $$program \
			>$(EMULATED)/$$program; \
		chmod +x $(EMULATED)/$$program; \
	done
	BOARDPROF_BIN=$(EMULATED)/bin BOARDPROF_BUILD=$(EMULATED) \
		$(PYTHON) -m pytest -q $(ARM64_TESTS) $(PYTEST_ARGS)
