# analyze and merge under ThreadSanitizer, for the tests of the threaded readers. Only what threads
# run is compiled again; the rest comes from the ordinary build.

THREADS := $(BUILD)/threads
THREADED_SOURCES := $(sort $(filter lib/base/% lib/io/% lib/model/% lib/formats/%, \
	$(LIB_SOURCES)) $(shell grep -l parallel_for $(LIB_SOURCES)))
THREADED_OBJECTS := $(THREADED_SOURCES:%.c=$(THREADS)/obj/%.o)
THREADED_PROGRAMS := $(THREADS)/bin/analyze $(THREADS)/bin/merge

.PHONY: threaded-programs
threaded-programs: $(THREADED_PROGRAMS)

$(THREADS)/obj/%.o: %.c $(BUILD)/obj/%.o
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(COMPILE) -O0 -g1 -w -U_FORTIFY_SOURCE -fsanitize=thread -c -o $@ $<

$(THREADED_PROGRAMS): $(THREADS)/bin/%: $$(call objects,$$(wildcard cmd/$$*/*.c)) \
		$(THREADED_OBJECTS) $(LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(call link,$(MODULES)) -fsanitize=thread
