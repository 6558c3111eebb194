# make install, uninstall and deb. docs/install.md explains the variables, and scripts/install.sh
# has their defaults. They travel in the environment, so a path may hold any character.

PACKAGING := install uninstall deb-package
$(PACKAGING): export BOARDPROF_VERSION := $(VERSION)
$(PACKAGING): export BOARDPROF_PROGRAMS := $(addprefix $(BIN)/,$(PROGRAMS))
$(PACKAGING): export BOARDPROF_TRACER := $(TRACER_HEADER) $(TRACER_STATIC) $(TRACER_SHARED) \
	$(TRACER_DIR)/boardprof-tracer.pc
$(PACKAGING): export BOARDPROF_PLUGIN := $(GST_PLUGIN)
$(PACKAGING): export BOARDPROF_METERS := $(METERS)

# As the last build was made, also under sudo, which drops the environment.
build_as_before = @[ ! -f $(BUILD)/settings ] || . $(BUILD)/settings; $(MAKE) $(SUBMAKE) -s

.PHONY: $(PACKAGING) deb test-packages
install:
	+$(build_as_before) all
	@scripts/install.sh install

uninstall:
	@scripts/install.sh uninstall

DEB_DIR ?= build
DEB_DEPS ?= build deb
# Which meters there are is settled as make starts, so it starts again once their compilers are here.
deb:
	@scripts/deps.sh install $(DEB_DEPS)
	@$(MAKE) $(SUBMAKE) deb-package

deb-package:
	+$(build_as_before) all gst-plugin
	@scripts/deb.sh $(call quote,$(DEB_DIR))

# Needs root, a Debian mirror and some minutes, so it is no part of `make test`.
test-packages:
	@tests/packages/prove.sh
