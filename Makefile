# boardprof. Targets: all (the default), install, uninstall, deb, static, arm64, board-arm64, deps,
# demo, test, test-plain, test-arm64, test-board-arm64, test-pipelines,
# test-packages, lint, format, reference, bench, clean.
# CC, CPPFLAGS, CFLAGS, LDFLAGS, LDLIBS and PKG_CONFIG work as usual.
# SANITIZE=1 builds with ASan and UBSan, apart from the ordinary build.

VERSION := 0.2.0
PROGRAMS := $(patsubst cmd/%/main.c,%,$(wildcard cmd/*/main.c))

# The pkg-config modules that each program links.
READING := libarchive zlib libzstd
REPORTING := $(READING) json-c libpcre2-8 cairo libprotobuf-c libelf libdw
REMOTE := libssh libcrypto libzstd
MODULES_merge := $(READING)
MODULES_analyze := $(REPORTING) libedit
MODULES_profile := $(REPORTING) $(REMOTE) libcurl snappy libbrotlidec
MODULES_harvest := $(MODULES_profile)
MODULES_get_device_info := $(READING) json-c libprotobuf-c $(REMOTE)

.PHONY: all deps demo bench clean
all:

include mk/build.mk
include mk/static.mk
include mk/arm64.mk
include mk/tracer.mk
include mk/meter.mk
include mk/gst-plugin.mk
include mk/threads.mk
include mk/check.mk
include mk/install.mk
include mk/reference.mk
include mk/fuzz.mk

deps:
	@scripts/deps.sh install all

demo:
	@scripts/deps.sh install build demo
	@$(MAKE) $(SUBMAKE) all
	@scripts/demo.sh

# BENCH=NAME runs bench/bench_NAME.py alone.
bench:
	@scripts/deps.sh install build demo test bench
	@$(MAKE) $(SUBMAKE) all
	@for script in bench/bench_$(or $(BENCH),*).py; do \
		PYTHONPATH=tests $(PYTHON) $$script || exit; done

clean:
	rm -rf build $(addprefix bin/,$(PROGRAMS))
