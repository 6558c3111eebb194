# Included by cmd/NAME/Makefile: builds that one program into bin/.
.PHONY: all
all:
	@$(MAKE) --no-print-directory -C ../.. bin/$(notdir $(CURDIR))
