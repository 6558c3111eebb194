# The GStreamer plugin, in $(BUILD)/gstreamer-1.0: part of `all` where GStreamer's headers are, and
# in CI. `make gst-plugin` builds it alone and needs nothing else, so it can be done on a board.

GST_MODULES := gstreamer-1.0 gstreamer-base-1.0
GST_INCLUDES := $(patsubst -I%,%,$(shell $(PKG_CONFIG) --cflags-only-I $(GST_MODULES) 2>/dev/null))
GST_CFLAGS := $(addprefix -isystem ,$(GST_INCLUDES)) -DGST_USE_UNSTABLE_API -DG_DISABLE_CAST_CHECKS
# Of the base plugins it takes only a header, so a cross build can use this machine's: Debian
# cannot hold that package for two architectures.
GST_FOUND := $(wildcard $(addsuffix /gst/video/gstvideometa.h,$(GST_INCLUDES)))
GST_PLUGIN := $(BUILD)/gstreamer-1.0/libgstboardprof.so
GST_OBJECT_DIR := $(BUILD)/gst-plugin
GST_OBJECTS := $(patsubst lib/onboard/gst-plugin/%.c,$(GST_OBJECT_DIR)/%.o,$(wildcard lib/onboard/gst-plugin/*.c))
GST_COMPILE := $(TRACER_COMPILE) -Ilib $(GST_CFLAGS) -DBOARDPROF_VERSION=\"$(VERSION)\"

.PHONY: gst-plugin gst-headers
gst-plugin: $(GST_PLUGIN)
ifneq ($(CI)$(GST_FOUND),)
all: gst-plugin
endif

gst-headers:
	@[ -n "$(GST_FOUND)" ] || { echo "Missing: the headers of GStreamer or its base plugins." \
		"Run 'make deps' to install." >&2; exit 1; }

$(GST_OBJECT_DIR)/flags: gst-headers
	$(call remember,$(GST_COMPILE) $(LDFLAGS) $(GST_OBJECTS))

$(GST_OBJECT_DIR)/%.o: lib/onboard/gst-plugin/%.c $(GST_OBJECT_DIR)/flags
	$(call say,CC,$<)
	$(Q)$(GST_COMPILE) -fPIC -fvisibility=hidden -MMD -MP -c -o $@ $<

$(GST_PLUGIN): $(GST_OBJECTS) $(TRACER_STATIC)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(GST_COMPILE) $(LDFLAGS) -shared -Wl,-z,nodelete -o $@ $^ \
		-Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(GST_MODULES) 2>/dev/null) -ldl -lm

# An application for the tests.
test-programs: $(GST_PLUGIN) $(BUILD)/tests/gst_player
$(BUILD)/tests/gst_player: tests/onboard/gstreamer/player.c $(GST_OBJECT_DIR)/flags
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(GST_COMPILE) $(LDFLAGS) -o $@ $< $(shell $(PKG_CONFIG) --libs gstreamer-video-1.0)

GST_FOLDERS := lib/onboard/gst-plugin tests/onboard/gstreamer
$(GST_FOLDERS:%=$(BUILD)/obj/%/%.o): private COMPILE += $(GST_CFLAGS)
$(GST_FOLDERS:%=$(BUILD)/tidy/%/%.ok): private SOURCE_FLAGS += $(GST_CFLAGS)

-include $(wildcard $(GST_OBJECT_DIR)/*.d)
