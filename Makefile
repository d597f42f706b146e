# A thin front for CMake. CMakePresets.json has the builds.
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 180
MAKEFLAGS += --no-print-directory
export PATH := $(PATH):$(CURDIR)/build-tools/bin

configure = cmake --preset $(1) --log-level=WARNING >/dev/null
build = cmake --build --preset $(1) --parallel $(JOBS)
# Tests wait on disks and on other processes, so one more job keeps the cores busy.
check = ctest --preset $(1) --parallel $$(($(JOBS) + 1))

.PHONY: all demo test sanitize threads lint format bench fuzz man deb clean

all:
	@$(call configure,release)
	@$(call build,release) --target programs

demo:
	@.ci/packages build
	@$(MAKE) all
	@examples/demo.sh build/omnigraph

test:
	@.ci/packages build test
	@$(call configure,release)
	@$(call build,release)
	@$(call check,release)

sanitize threads:
	@.ci/packages build test
	@$(call configure,$@)
	@$(call build,$@)
	@$(call check,$@)

lint:
	@.ci/packages build test lint
	@.ci/lint

format:
	@git ls-files '*.cpp' '*.hpp' | xargs clang-format-19 -i

bench:
	@.ci/packages build test bench
	@$(call configure,release)
	@$(call build,release) --target programs apply-commits
	@python3 tests/bench/bench.py build $(BENCH_FLAGS)

fuzz:
	@.ci/packages build test fuzz
	@$(call configure,fuzz)
	@$(call build,fuzz) --target fuzzer
	@tests/fuzz/run build-fuzz $(FUZZ_SECONDS)

man:
	@$(call configure,release)
	@$(call build,release) --target write-manual
	@rm -f man/*.1 && build/write-manual man

deb:
	@.ci/packages build deb
	@$(MAKE) all
	@cd build && cpack

clean:
	rm -rf build build-sanitize build-threads build-fuzz build-lint build-tools
