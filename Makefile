# Short names for the usual jobs. docs/building.md describes them.

WERROR ?= OFF
# One more than the cores, as many tests wait for clocks and servers.
TEST_JOBS ?= $(shell expr $$(nproc) + 1)
FUZZ_SECONDS ?= 20
PREFIX ?= /usr/local
VENV := $(CURDIR)/.deps/venv
CONFIGURE := scripts/configure -DFRAMELANE_WERROR=$(WERROR) --preset

.PHONY: all setup demo test test-d3d12 truth-map reference track-accuracy lint format sanitize \
        fuzz bench-setup bench bundle install wheel sdist deb test-packages clean
# The targets share build/, and each already uses every core.
.NOTPARALLEL:

all:
	@$(CONFIGURE) release
	@cmake --build --preset release

setup:
	@scripts/setup build

demo: setup all
	@scripts/demo

test:
	@scripts/setup build test scoring
	@$(CONFIGURE) release -DFRAMELANE_TESTS=ON
	@cmake --build --preset release
	@scripts/run-ctest release
	@"$(VENV)/bin/python" -m pytest tests/e2e --numprocesses $(TEST_JOBS) --dist loadfile

test-d3d12:
	@scripts/setup d3d12
	@scripts/test-d3d12

truth-map: all
	@build/bin/framelane-truth-map > build/truth-map.md
	@mv build/truth-map.md docs/truth-map.md

reference: all
	@python3 scripts/reference.py build/bin/framelane docs/reference

track-accuracy: all
	@scripts/track-accuracy $(ARGS)

lint:
	@scripts/setup build test lint
	@scripts/lint

format:
	@scripts/setup lint
	@scripts/lint --fix

sanitize:
	@scripts/setup build test
	@set -e; for preset in asan tsan; do \
	  scripts/build-sanitized $$preset -DFRAMELANE_WERROR=$(WERROR); scripts/run-ctest $$preset; \
	done

fuzz:
	@scripts/setup build fuzz
	@$(CONFIGURE) fuzz
	@cmake --build --preset fuzz
	@scripts/fuzz $(FUZZ_SECONDS) $(CHECKS)

bench-setup:
	@scripts/setup build bench

bench: all
	@PATH="$(VENV)/bin:$$PATH" build/bin/framelane bench $(ARGS)

bundle: setup all
	@scripts/setup bundle
	@scripts/bundle build

install: all
	@cmake --install build --prefix "$(PREFIX)" --strip

wheel:
	@scripts/setup build wheel
	@WERROR=$(WERROR) scripts/wheel

sdist:
	@scripts/setup wheel
	@"$(VENV)/bin/python" -m build --sdist --no-isolation

deb: setup all
	@scripts/setup deb
	@scripts/deb build

test-packages:
	@scripts/setup build test wheel deb
	@$(CONFIGURE) release -DFRAMELANE_TESTS=ON
	@cmake --build --preset release
	@WERROR=$(WERROR) "$(VENV)/bin/python" -m pytest tests/package --numprocesses 2 --dist loadfile

clean:
	rm -rf build build-debug build-cpu build-asan build-tsan build-fuzz build-lint build-windows \
	  build-wheel-* dist
