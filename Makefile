# `make LLVM=19 ...` uses that version, in a build folder of its own. So does LLVM=PATH/llvm-config.
# `make BRIDGES="19 20"` adds bridges for further LLVMs, which the build folder then remembers.
# `make REPORT=OFF` leaves out the report, which is otherwise built if there is an npm.
# `make test PEERS=1` also installs the large programs that some tests compare with, and runs those tests.
LLVM ?=
REPORT ?= AUTO
MAJOR := $(if $(findstring /,$(LLVM)),$(shell '$(LLVM)' --version | cut -d. -f1),$(LLVM))
WERROR ?= OFF
BUILD ?= build$(if $(LLVM),-$(MAJOR))
LABEL ?= .
LINT_SINCE ?= $(file <.ci/linted)
FUZZ ?= unwind events sections assumptions machine
FUZZ_SECONDS ?= 600
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING -DLLSCOPE_WERROR=$(WERROR) -DLLSCOPE_REPORT=$(REPORT) \
    -DLLSCOPE_LLVM="$$(scripts/llvm_configs.sh $(LLVM))"
WITH_BRIDGES = $(if $(filter undefined,$(origin BRIDGES)),,-DLLSCOPE_BRIDGES="$$(scripts/llvm_configs.sh $(BRIDGES))")
INSTALL_PACKAGES = scripts/packages.sh install "$(LLVM)" build $(call if_report,report)
if_report = $(if $(filter OFF,$(REPORT)),,$(1))
export LLSCOPE_PEERS = $(or $(PEERS),$(LLSCOPE_ALL_TESTS))
RUN_TESTS = python3 -B scripts/run_tests.py
SANITIZED = $(CONFIGURE) -DLLSCOPE_PLAIN_BUILD=$(abspath $(BUILD))
# A report must not pass for one of llscope's own exit statuses.
SANITIZER_OPTIONS = exitcode=99:halt_on_error=1

.PHONY: all setup demo test test-all test-sanitized test-address test-thread test-aarch64 fuzz lint format bench
.PHONY: install static package abi clean
.NOTPARALLEL:

all:
	@scripts/packages.sh check-tools
	@$(CONFIGURE) -B $(BUILD) $(WITH_BRIDGES)
	@cmake --build $(BUILD)

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix '$(PREFIX)')

static:
	@scripts/packages.sh check-tools
	@$(CONFIGURE) -B $(BUILD)-static -DLLSCOPE_ONLY=static
	@cmake --build $(BUILD)-static --target llscope_static
	cmake --install $(BUILD)-static --prefix '$(or $(PREFIX),$(abspath $(BUILD)-static/installed))'

setup:
	@$(INSTALL_PACKAGES) test $(call if_report,browser) $(if $(LLSCOPE_PEERS),peers) $(if $(LLSCOPE_ALL_TESTS),long package)
	@$(call if_report,if scripts/node_modules.sh check; then scripts/node_modules.sh all; fi)

demo:
	@$(INSTALL_PACKAGES)
	@$(MAKE) --no-print-directory all
	@echo; echo "The example crashes on purpose, to show the stack trace."
	$(BUILD)/bin/llscope run examples/shapes.c -- crash || test $$? = 139

test: setup all
	@cmake --build $(BUILD) --target unit_tests test_hosts
	$(RUN_TESTS) $(BUILD) -L '$(LABEL)'

test-all: export LLSCOPE_ALL_TESTS = 1
test-all:
	@scripts/packages.sh install 19 build
	$(MAKE) test test-sanitized test-aarch64 LLVM=22 BUILD=build BRIDGES="18 19 20 21"
	LLSCOPE_BROWSER=firefox $(RUN_TESTS) build -R 'report_(page|reading)'
	$(MAKE) test LLVM=19 BUILD=build-19
	for major in 18 20 21; do prefix=$$(scripts/conda.sh llvm-$$major) && \
	    $(MAKE) test LLVM="$$prefix/bin/llvm-config" BUILD=build-$$major LABEL=llvm || exit; done

test-sanitized: test-address test-thread

test-address: PROGRAMS = unit_tests
test-thread: PROGRAMS = decoder_test pipeline_test
test-address test-thread: test-%: setup all
	@$(SANITIZED) -B $(BUILD)-$* -DLLSCOPE_SANITIZE=$* -DLLSCOPE_PLAIN_BRIDGE=$(if $(LLSCOPE_ALL_TESTS),OFF,ON)
	@cmake --build $(BUILD)-$* --target launcher $(PROGRAMS)
	ASAN_OPTIONS=$(SANITIZER_OPTIONS) UBSAN_OPTIONS=$(SANITIZER_OPTIONS) TSAN_OPTIONS=$(SANITIZER_OPTIONS) \
	    $(RUN_TESTS) $(BUILD)-$* -L $*

# Cross-builds, and runs the tests with this label under an emulator.
CROSS = $(abspath $(BUILD))-aarch64
EMULATED = scripts/aarch64.sh run $(CROSS)
test-aarch64: LABEL = $(if $(LLSCOPE_ALL_TESTS),aarch64,aarch64_brief)
test-aarch64: setup all
	@scripts/aarch64.sh unpack $(CROSS) $(BUILD)
	@$(EMULATED) cmake -S . -B $(CROSS) -G Ninja --log-level=WARNING --toolchain cmake/CrossAArch64.cmake \
	    -DLLSCOPE_WERROR=$(WERROR) -DLLSCOPE_REPORT=$(REPORT) -DLLSCOPE_LLVM=$(CROSS)/tools/llvm-config
	@$(EMULATED) cmake --build $(CROSS) --target all unit_tests $(if $(filter %_brief,$(LABEL)),,test_hosts)
	$(EMULATED) $(RUN_TESTS) $(CROSS) -L '^$(LABEL)$$'

fuzz: setup
	@$(SANITIZED) -B $(BUILD)-fuzz -DLLSCOPE_SANITIZE=address -DLLSCOPE_FUZZ=ON
	@cmake --build $(BUILD)-fuzz --target $(FUZZ:%=%_fuzz)
	cd $(BUILD)-fuzz && for name in $(FUZZ); do mkdir -p corpus/$$name && \
	    tests/$${name}_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=10 corpus/$$name || exit; done

lint:
	@$(INSTALL_PACKAGES) test lint bench
	@$(CONFIGURE) -B $(BUILD)
	scripts/lint.sh $(BUILD) $(LINT_SINCE)

format:
	git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format-22 -i
	@scripts/node_modules.sh all
	cd web && npm run --silent format

bench:
	@$(INSTALL_PACKAGES) bench browser
	@$(MAKE) --no-print-directory all
	python3 -B bench/bench.py $(BUILD) $(ONLY)

# A package must not lack the report by accident.
package:
	@$(INSTALL_PACKAGES) package
	@$(MAKE) --no-print-directory all REPORT=$(or $(call if_report,ON),OFF)
	cd $(BUILD) && cpack

abi: all
	abi/check.sh record $(BUILD)/lib/libllscope.so $(CURDIR)/include $$(llvm-config-22 --bindir)

clean:
	rm -rf $(BUILD) $(BUILD)-address $(BUILD)-thread $(BUILD)-aarch64 $(BUILD)-fuzz $(BUILD)-static
