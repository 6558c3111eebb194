# The GStreamer plugin, in $(BUILD)/gstreamer-1.0: part of `all` where GStreamer's headers are, and
# in CI. `make gst-plugin` builds it alone and needs nothing else, so it can be done on a board.

GST_MODULES := gstreamer-1.0 gstreamer-base-1.0
GST_INCLUDES := $(patsubst -I%,%,$(shell $(PKG_CONFIG) --cflags-only-I $(GST_MODULES) 2>/dev/null))
GST_LIBS = $(shell $(PKG_CONFIG) --libs $(GST_MODULES) 2>/dev/null)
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
		-Wl,--as-needed $(GST_LIBS) -ldl -lm

# The plugin and the tracer for an arm64 board, in $(BOARD_ARM64), where the collector looks for it.
BOARD_ARM64 := build/board-arm64
BOARD_ROOT := $(BOARD_ARM64)/sysroot
BOARD_LIBDIR := $(BOARD_ROOT)/usr/lib/aarch64-linux-gnu

$(BOARD_ROOT)/unpacked: scripts/board-sysroot.sh
	$(call say,FETCH,$(@D))
	$(Q)rm -rf $(@D) && scripts/board-sysroot.sh arm64 $(@D) && touch $@

.PHONY: board-arm64 test-board-arm64 test-pipelines
board-arm64: $(BOARD_ROOT)/unpacked
	@scripts/deps.sh install board
	@$(MAKE) $(SUBMAKE) gst-plugin tracer BUILD=$(BOARD_ARM64) SANITIZE= \
		CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		GST_INCLUDES='$(addprefix $(BOARD_ROOT)/usr/include/,gstreamer-1.0 glib-2.0) $(BOARD_LIBDIR)/glib-2.0/include' \
		GST_LIBS='$(patsubst %,$(BOARD_LIBDIR)/lib%.so.0,gstbase-1.0 gstreamer-1.0 gobject-2.0 glib-2.0)'
	@echo "Built $(BOARD_ARM64)/gstreamer-1.0/$(notdir $(GST_PLUGIN)) and $(BOARD_ARM64)/tracer/"

test-board-arm64: board-arm64 test-programs
	@scripts/deps.sh install test
	BOARDPROF_BIN=$(BIN) BOARDPROF_BUILD=$(BUILD) $(PYTHON) -m pytest -q tests/onboard/test_board_arm64.py

# Plays the table of real pipelines, whose kept captures CI judges. KEEP=1 replaces those.
test-pipelines: test-programs
	@scripts/deps.sh install test pipelines
	BOARDPROF_PLAY_PIPELINES=$(if $(KEEP),keep,yes) BOARDPROF_BIN=$(BIN) BOARDPROF_BUILD=$(BUILD) \
		$(PYTHON) -m pytest -q -n 4 tests/onboard/test_pipeline_table.py $(PYTEST_ARGS)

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
