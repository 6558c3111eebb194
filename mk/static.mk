# make static: a get_device_info that needs no library on the board, in build/static/MACHINE/.
# With CC and PKG_CONFIG set for another architecture, it is a cross build. It takes only the
# sources that it uses, so few libraries are needed for that. It has no -target, since Debian's
# libssh needs Kerberos, of which there is no static library.

STATIC_BUILD = build/static/$(shell $(CC) -dumpmachine)
STATIC_SOURCES = $(filter-out lib/device/uploaded.c lib/report/png.c, $(wildcard \
	$(addsuffix /*.c,lib/base lib/device lib/formats/apitrace lib/report lib/report/page lib/stats) \
	$(addprefix lib/remote/,command.c local.c process.c) \
	$(addprefix lib/analysis/,hardware.c properties.c)))
STATIC_MODULES := libarchive zlib json-c libprotobuf-c libzstd liblzma

.PHONY: static
static:
	@$(MAKE) $(SUBMAKE) $(STATIC_BUILD)/get_device_info BUILD=$(STATIC_BUILD) BIN=$(STATIC_BUILD) \
		SANITIZE= LIB_SOURCES='$(STATIC_SOURCES)' \
		MODULES='$(STATIC_MODULES)' MODULES_get_device_info='$(STATIC_MODULES)' \
		CPPFLAGS='$(CPPFLAGS) -DBOARDPROF_WITHOUT_SSH' \
		CFLAGS='$(CFLAGS) -ffunction-sections -fdata-sections' \
		LDFLAGS='$(LDFLAGS) -static -s -Wl,--gc-sections' LDLIBS='$(LDLIBS) -lbz2'
