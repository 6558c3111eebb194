# make reference: rewrites the man pages, the JSON Schema, docs/commands.md and the tables of
# docs/config.md from the code's tables. They are checked in, since a cross build cannot run its
# own programs, and a test fails when they are out of date.

TABLES := $(BUILD)/tests/tables

$(TABLES): $(BUILD)/obj/scripts/reference/tables.o $(LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(call link,$(REPORTING))

test-programs: $(TABLES)

.PHONY: reference
reference:
	@$(MAKE) $(SUBMAKE) all $(TABLES)
	@$(PYTHON) scripts/reference/generate.py $(BIN) $(TABLES)
