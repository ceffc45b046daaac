# Each target sets up what it needs. docs/development.md describes them.

PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= hub,lab,mqtt,dev
PINS ?=
TESTS ?= tests
JOBS ?= auto
OLDEST_PYTHON ?= python3.11
NEWEST_PYTHON ?= python3.13
ARM ?= arm64 armhf

BIN := $(VENV)/bin
# The core is left out here and compiled in place below, where only what has changed is compiled again.
INSTALL := ODIN_AGENT_INTERPRETED=1 $(BIN)/python -m pip install --quiet --disable-pip-version-check
DECLARED := $(wildcard agent/*/*.pxd firmware_bridge/*.pxd)
WASM := tools/board/wasm
GATEWAY_TESTS := $(addprefix tests/,bridge core files gateway hookup runtimes upstream) -k 'not odin_lab'

.PHONY: demo core test lint format bench bench-all board micropython test-arm test-pythons clean

demo: core
	@$(BIN)/odin-agent demo

core: $(VENV)/.core

test: core $(VENV)/.extras micropython
	$(BIN)/pytest -n $(JOBS) -ra $(TESTS)

lint: $(VENV)/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: $(VENV)/.extras
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

bench: core $(VENV)/.bench
	$(BIN)/python tools/benchmarks/core.py
	$(BIN)/python tools/benchmarks/replay.py

bench-all: bench micropython
	$(BIN)/python tools/benchmarks/replay.py --scale
	$(BIN)/python tools/benchmarks/labelled.py
	$(BIN)/python tools/benchmarks/decoders.py
	$(BIN)/python tools/benchmarks/lab.py
	$(BIN)/python tools/benchmarks/microcontroller.py
	$(BIN)/python tools/benchmarks/live.py
	$(BIN)/python tools/benchmarks/year.py
	$(BIN)/python tools/benchmarks/kills.py
	$(BIN)/python tools/benchmarks/wire.py
	$(BIN)/python tools/benchmarks/hub.py backlog
	$(BIN)/python tools/benchmarks/hub.py year

board: $(VENV)/.board
	rm -rf build/board
	$(BIN)/python -m board.package build/board

test-arm: core $(VENV)/.extras
	for architecture in $(ARM); do tools/arm.sh $(BIN)/python $$architecture || exit; done
	ODIN_ARM="$(ARM)" $(BIN)/pytest -n $(JOBS) -rP tests/runtimes/test_same_everywhere.py tests/runtimes/test_arm.py

test-pythons:
	$(MAKE) test VENV=build/oldest PYTHON=$(OLDEST_PYTHON) PINS="numpy==1.24.*" EXTRAS=hub,mqtt,dev TESTS="$(GATEWAY_TESTS)"
	$(MAKE) test VENV=build/newest PYTHON=$(NEWEST_PYTHON) EXTRAS=hub,mqtt,dev TESTS="$(GATEWAY_TESTS)"

clean:
	rm -rf $(VENV) build dist *.egg-info $(WASM)/node_modules
	find agent firmware_bridge -name '*.so' -delete

ifeq ($(shell command -v npm),)
micropython:
	@echo "Node.js and npm are not installed, so nothing can run on MicroPython."
else
micropython: $(WASM)/node_modules/.package-lock.json
endif

$(WASM)/node_modules/.package-lock.json: $(WASM)/package-lock.json
	cd $(WASM) && npm ci --no-audit --no-fund --ignore-scripts

# The .pth file lets tools/board and tools/benchmarks, which are not installed, be imported.
$(VENV)/.gateway: pyproject.toml
	@echo "Setting up $(VENV)"
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable . "Cython>=3.1" "setuptools>=77" $(PINS)
	$(BIN)/python -c 'import pathlib, site; pathlib.Path(site.getsitepackages()[0], "odin_tools.pth").write_text(str(pathlib.Path("tools").resolve()))'
	@touch $@

$(VENV)/.extras: $(VENV)/.gateway
	$(INSTALL) --editable ".[$(EXTRAS)]" $(PINS)
	@touch $@

$(VENV)/.bench: $(VENV)/.extras
	$(INSTALL) --editable ".[bench]"
	@touch $@

$(VENV)/.board: $(VENV)/.gateway
	$(INSTALL) --editable ".[board]"
	@touch $@

# A compiled module whose .pxd has gone would still be imported, so it is removed. A new setup.py compiles
# everything again. If compiling fails there is no stamp, so the next run tries again.
$(VENV)/.core: $(VENV)/.gateway setup.py agent/core/scales.py $(DECLARED) $(DECLARED:.pxd=.py)
	@echo "Compiling the core"
	@find agent firmware_bridge -name '[!_]*.so' -exec sh -c 'test -e "$${0%%.*}.pxd" || rm "$$0"' {} \;
	$(BIN)/python setup.py --quiet build_ext --inplace $(and $(wildcard $@),$(filter setup.py,$?),--force) >/dev/null
	@if $(BIN)/python -c 'import agent.core as core; exit(not core.COMPILED)'; then touch $@; fi
