# Tests and linters. PYTEST_ARGS goes to pytest: make test PYTEST_ARGS='-k merge'.

# Debian's packages serve the system's Python, which need not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
sources = $(sort $(shell find cmd lib tests bench examples scripts packaging -name '$1' 2>/dev/null))
C_FILES = $(call sources,*.[ch])
PYTHON_FILES = $(call sources,*.py)
TIDY_STAMPS := $(patsubst %/,$(BUILD)/tidy/%/all.ok,$(sort $(dir $(call sources,*.c))))

.PHONY: test test-plain test-builds test-programs lint lint-text tidy format

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(call link,$(MODULES) cmocka)

test-programs: all $(UNIT_TESTS) $(BUILD)/tests/sample_reports $(BUILD)/tests/name_from_board

# Tests run on the build with ASan and UBSan. Beside it they need the ordinary build, for what
# cannot bear those, and the one with TSan.
test-builds: all threaded-programs
	@$(MAKE) $(SUBMAKE) SANITIZE=1 test-programs

# Many tests wait for a server or a pipeline, so there are more workers than cores.
run_pytest = BOARDPROF_BIN=$1 BOARDPROF_BUILD=$2 $(PYTHON) -m pytest -q \
	-n $$(($(JOBS) < 6 ? $(JOBS) + 2 : 8)) --dist loadgroup $(PYTEST_ARGS)

test:
	@scripts/deps.sh install build demo test
	@$(MAKE) $(SUBMAKE) SANITIZE= test-builds
	$(call run_pytest,build/sanitize/bin,build/sanitize)

test-plain:
	@scripts/deps.sh install build demo test
	@$(MAKE) $(SUBMAKE) SANITIZE= test-programs
	$(call run_pytest,bin,build)

# With its default budget of 225000 steps a function, the analyser alone would outlast CI.
TIDY_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=12000

# An object stands for its file's headers, and has been through the compiler's warnings. Huge
# pages save clang-tidy a sixth of its time.
define run_tidy
$(call say,TIDY,$*)
@mkdir -p $(@D)
$(Q)GLIBC_TUNABLES=glibc.malloc.hugetlb=1 clang-tidy --quiet \
	$(patsubst $(BUILD)/obj/%.o,%.c,$(filter %.o,$(if $(filter .clang-tidy,$?),$^,$?))) \
	-- $(TIDY_BUDGET) $(SOURCE_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
@mv $@.log $@
endef

# clang-tidy takes as long to start as to check a file, so it gets a folder's changed files at once.
$(TIDY_STAMPS): $(BUILD)/tidy/%/all.ok: $$(call objects,$$(wildcard $$*/*.c)) .clang-tidy
	$(run_tidy)
$(BUILD)/tidy/%.ok: $(BUILD)/obj/%.o .clang-tidy
	$(run_tidy)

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
	@$(MAKE) $(SUBMAKE) SANITIZE=1 --keep-going lint-text tidy

format:
	@clang-format -i $(C_FILES)
	@$(PYTHON) -m black --quiet --line-length 100 $(PYTHON_FILES)
