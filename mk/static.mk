# make static: a get_device_info that needs no library on the board, in build/static/MACHINE/.
# With CC and PKG_CONFIG set for another architecture, it is a cross build. It takes only the
# sources that it uses, so few libraries are needed for that. It has no -target, since Debian's
# libssh needs Kerberos, of which there is no static library.

STATIC_BUILD = build/static/$(shell $(CC) -dumpmachine)
STATIC_FOLDERS := base io device chromeos/records formats/apitrace report report/page stats
STATIC_SOURCES = $(filter-out lib/report/png.c,$(wildcard $(STATIC_FOLDERS:%=lib/%/*.c) \
	lib/model/apitrace_facts.c lib/model/understood.c \
	$(addprefix lib/remote/,command.c local.c process.c) \
	$(addprefix lib/results/,hardware.c properties.c)))
STATIC_MODULES := libarchive zlib json-c libprotobuf-c libzstd liblzma nettle

.PHONY: static
static:
	@$(MAKE) $(SUBMAKE) $(STATIC_BUILD)/get_device_info BUILD=$(STATIC_BUILD) BIN=$(STATIC_BUILD) \
		SANITIZE= LIB_SOURCES='$(STATIC_SOURCES)' \
		MODULES='$(STATIC_MODULES)' MODULES_get_device_info='$(STATIC_MODULES)' \
		CPPFLAGS='$(CPPFLAGS) -DBOARDPROF_WITHOUT_SSH' \
		CFLAGS='$(CFLAGS) -ffunction-sections -fdata-sections' \
		LDFLAGS='$(LDFLAGS) -static -s -Wl,--gc-sections' LDLIBS='$(LDLIBS) -lbz2'

# The same sources, from the ordinary build's objects: this link fails when the list lacks one.
test-programs: $(BUILD)/tests/static_sources
$(BUILD)/tests/static_sources: $(wildcard cmd/get_device_info/*.c) mk/static.mk \
		$(call objects,$(STATIC_SOURCES) $(PROTO_SOURCES))
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)rm -f $@.a && $(AR) qcsT $@.a $(filter %.o,$^)
	$(Q)$(COMPILE) -O0 -DBOARDPROF_WITHOUT_SSH $(LDFLAGS) -o $@ $(filter %.c,$^) $@.a \
		-Wl,--gc-sections $(shell $(PKG_CONFIG) --libs $(STATIC_MODULES)) -lm || \
		{ echo "make static would fail: mend STATIC_SOURCES in mk/static.mk" >&2; exit 1; }
