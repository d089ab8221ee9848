# `make LLVM=19 ...` uses that version, in a build folder of its own.
LLVM ?=
WERROR ?= OFF
BUILD ?= build$(if $(LLVM),-$(LLVM))
FUZZ ?= unwind events sections assumptions
FUZZ_SECONDS ?= 600
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING -DLLSCOPE_LLVM=$(LLVM) -DLLSCOPE_WERROR=$(WERROR)
CTEST = ctest --output-on-failure --no-tests=error -j $$(nproc) --test-dir

.PHONY: all setup demo test test-sanitized fuzz lint format bench package abi clean
.NOTPARALLEL:

all:
	@scripts/packages.sh check-tools
	@$(CONFIGURE) -B $(BUILD)
	@cmake --build $(BUILD)

setup:
	@scripts/packages.sh install "$(LLVM)" build test package
	@scripts/node_modules.sh all

demo:
	@scripts/packages.sh install "$(LLVM)" build
	@$(MAKE) --no-print-directory all
	@echo; echo "The example crashes on purpose, to show the stack trace."
	$(BUILD)/bin/llscope run examples/shapes.c -- crash || test $$? = 139

test: setup all
	@cmake --build $(BUILD) --target unit_tests test_hosts
	$(CTEST) $(BUILD)

test-sanitized: setup
	@$(CONFIGURE) -B $(BUILD)-sanitized -DLLSCOPE_SANITIZE=ON
	@cmake --build $(BUILD)-sanitized --target unit_tests
	$(CTEST) $(BUILD)-sanitized -L unit

fuzz: setup
	@$(CONFIGURE) -B $(BUILD)-fuzz -DLLSCOPE_SANITIZE=ON -DLLSCOPE_FUZZ=ON
	@cmake --build $(BUILD)-fuzz --target $(FUZZ:%=%_fuzz)
	cd $(BUILD)-fuzz && for name in $(FUZZ); do mkdir -p corpus/$$name && \
	    tests/$${name}_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=10 corpus/$$name || exit; done

lint:
	@scripts/packages.sh install "$(LLVM)" build test lint bench
	@$(CONFIGURE) -B $(BUILD)
	scripts/lint.sh $(BUILD)

format:
	git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format-22 -i
	@scripts/node_modules.sh all
	cd web && npm run --silent format

bench:
	@scripts/packages.sh install "$(LLVM)" build bench
	@$(MAKE) --no-print-directory all
	python3 -B bench/bench.py $(BUILD) $(ONLY)

package:
	@scripts/packages.sh install "$(LLVM)" build package
	@$(MAKE) --no-print-directory all
	cd $(BUILD) && cpack

abi: all
	abi/check.sh record $(BUILD)/lib/libllscope.so $(CURDIR)/include $$(llvm-config-22 --bindir)

clean:
	rm -rf $(BUILD) $(BUILD)-sanitized $(BUILD)-fuzz
