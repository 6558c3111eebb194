# Tests and linters. PYTEST_ARGS goes to pytest: make test PYTEST_ARGS='-k merge'.

# Debian's packages serve the system's Python, which need not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
sources = $(sort $(shell find cmd lib tests bench examples scripts packaging -name '$1' 2>/dev/null))
C_FILES = $(call sources,*.[ch])
PYTHON_FILES = $(call sources,*.py)
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(call sources,*.c))

.PHONY: test test-programs lint lint-text tidy format

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(call link,$(MODULES) cmocka)

test-programs: all $(UNIT_TESTS) $(BUILD)/tests/sample_reports

test:
	@scripts/deps.sh install build demo test
	@$(MAKE) $(SUBMAKE) test-programs
	BOARDPROF_BIN=$(BIN) BOARDPROF_BUILD=$(BUILD) \
		$(PYTHON) -m pytest -q -n 3 --dist loadgroup $(PYTEST_ARGS)

# With its default budget of 225000 steps a function, the analyser alone would outlast CI.
TIDY_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=12000

# The object stands for the file's headers, and has been through the compiler's warnings.
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $< -- $(TIDY_BUDGET) $(SOURCE_FLAGS) >$@ 2>&1 || { cat $@; exit 1; }

tidy: $(TIDY_STAMPS)

lint-text:
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	@echo shellcheck; shellcheck -x .ci/run $(call sources,*.sh) $(call sources,*.bash)
	@echo black; $(PYTHON) -m black --quiet --check --diff --line-length 100 $(PYTHON_FILES)
	@echo flake8; $(PYTHON) -m flake8 $(PYTHON_FILES)
	@echo mypy; MYPYPATH=tests $(PYTHON) -m mypy --follow-imports=silent --allow-untyped-calls \
		$(filter-out tests/%,$(PYTHON_FILES))

lint:
	@scripts/deps.sh install build test lint
	@$(MAKE) $(SUBMAKE) --keep-going lint-text tidy

format:
	@clang-format -i $(C_FILES)
	@$(PYTHON) -m black --quiet --line-length 100 $(PYTHON_FILES)
