# Short names for the usual jobs. docs/building.md describes them.

WERROR ?= OFF
VENV := $(CURDIR)/.deps/venv
CONFIGURE := scripts/configure -DFRAMELANE_WERROR=$(WERROR) --preset

.PHONY: all setup demo test lint format sanitize bench-setup bench bundle clean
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
	@scripts/setup build test
	@$(CONFIGURE) release -DFRAMELANE_TESTS=ON
	@cmake --build --preset release
	@scripts/run-ctest release
	@"$(VENV)/bin/python" -m pytest tests/e2e

lint:
	@scripts/setup build test lint
	@scripts/lint

format:
	@scripts/setup lint
	@scripts/lint --fix

sanitize:
	@scripts/setup build test
	@set -e; for preset in asan tsan; do \
	  $(CONFIGURE) $$preset; cmake --build --preset $$preset; scripts/run-ctest $$preset; \
	done

bench-setup:
	@scripts/setup build bench

bench: all
	@PATH="$(VENV)/bin:$$PATH" build/bin/framelane bench $(ARGS)

bundle: setup all
	@scripts/setup bundle
	@scripts/bundle build

clean:
	rm -rf build build-debug build-cpu build-asan build-tsan build-lint dist
