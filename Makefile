PYTHON ?= python3
VENV ?= .venv
RANKS ?= 16
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: run test lint bench clean

run: $(VENV)/.kernels
	@# Ranks write to pipes, so only make can tell that there is a terminal for the live display.
	@if [ -t 2 ]; then export FORCE_COLOR=1; fi; set -x; "$(BIN)/mpirun" -n $(RANKS) "$(BIN)/python" -m islands

test: $(VENV)/.dev $(VENV)/.kernels
	"$(BIN)/python" -m pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

bench: $(VENV)/.bench $(VENV)/.kernels
	@test -d "$(DATA)" || { echo "Name the folder of public data sets: make bench DATA=folder (see docs/data-sets.md)"; exit 2; }
	bash benchmarks/all.sh "$(DATA)"

clean:
	find islands -name '*.nb[ic]' -delete

$(VENV)/.base: setup.cfg
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet --editable '.[mpich]'
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.base
	"$(BIN)/python" -m pip install --quiet --editable '.[$(subst .,,$(@F))]'
	touch $@

# numba does not notice a change to a file that a kernel calls into.
$(VENV)/.kernels: $(VENV)/.base $(shell find islands -name '*.py')
	find islands -name '*.nb[ic]' -delete
	touch $@
