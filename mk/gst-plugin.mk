# The GStreamer plugin, in $(BUILD)/gstreamer-1.0: part of `all` where GStreamer's headers are, and
# in CI. `make gst-plugin` builds it alone and needs nothing else, so it can be done on a board.

GST_MODULES := gstreamer-1.0 gstreamer-base-1.0
GST_HEADER_MODULES := $(GST_MODULES) gstreamer-video-1.0
GST_CFLAGS := $(patsubst -I%,-isystem %, \
	$(shell $(PKG_CONFIG) --cflags-only-I $(GST_HEADER_MODULES) 2>/dev/null)) \
	-DGST_USE_UNSTABLE_API -DG_DISABLE_CAST_CHECKS
GST_PLUGIN := $(BUILD)/gstreamer-1.0/libgstboardprof.so
GST_OBJECT_DIR := $(BUILD)/gst-plugin
GST_OBJECTS := $(patsubst lib/gst-plugin/%.c,$(GST_OBJECT_DIR)/%.o,$(wildcard lib/gst-plugin/*.c))
GST_COMPILE := $(TRACER_COMPILE) -Ilib $(GST_CFLAGS) -DBOARDPROF_VERSION=\"$(VERSION)\"

.PHONY: gst-plugin gst-headers
gst-plugin: $(GST_PLUGIN)
ifneq ($(CI)$(shell $(PKG_CONFIG) --exists $(GST_HEADER_MODULES) 2>/dev/null && echo found),)
all: gst-plugin
endif

gst-headers:
	@$(PKG_CONFIG) --exists $(GST_HEADER_MODULES) || \
		{ echo "Missing: one of $(GST_HEADER_MODULES). Run 'make deps' to install." >&2; exit 1; }

$(GST_OBJECT_DIR)/flags: gst-headers
	$(call remember,$(GST_COMPILE) $(LDFLAGS) $(GST_OBJECTS))

$(GST_OBJECT_DIR)/%.o: lib/gst-plugin/%.c $(GST_OBJECT_DIR)/flags
	$(call say,CC,$<)
	$(Q)$(GST_COMPILE) -fPIC -fvisibility=hidden -MMD -MP -c -o $@ $<

$(GST_PLUGIN): $(GST_OBJECTS) $(TRACER_STATIC)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(GST_COMPILE) $(LDFLAGS) -shared -Wl,-z,nodelete -o $@ $^ \
		-Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(GST_MODULES) 2>/dev/null) -ldl -lm

# An application for the tests.
test-programs: $(GST_PLUGIN) $(BUILD)/tests/gst_player
$(BUILD)/tests/gst_player: tests/gstreamer/player.c $(GST_OBJECT_DIR)/flags
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(GST_COMPILE) $(LDFLAGS) -o $@ $< $(shell $(PKG_CONFIG) --libs $(GST_HEADER_MODULES))

GST_FOLDERS := lib/gst-plugin tests/gstreamer
$(GST_FOLDERS:%=$(BUILD)/obj/%/%.o): private COMPILE += $(GST_CFLAGS)
$(GST_FOLDERS:%=$(BUILD)/tidy/%/%.ok): private SOURCE_FLAGS += $(GST_CFLAGS)

-include $(wildcard $(GST_OBJECT_DIR)/*.d)
