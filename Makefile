PYTHON ?= python3
BIN := .venv/bin
SQL := macros demo models tests/dbt
PYTEST := $(BIN)/pytest -n 2
export DO_NOT_TRACK = 1

# What the whole suite needs. A run on an account starts no stand-in, so the adapters are enough.
TOOLS := $(patsubst %,.venv/%/installed,scriptdom azurite dlt dbt-1.12)
EVERYTHING := $(if $(findstring --account,$(ARGS)),.venv/with-dev,programs .venv/with-dev $(TOOLS))

.PHONY: demo test test-all test-long programs lint format bench bench-more
.NOTPARALLEL:

demo: .venv/with-runner
	$(BIN)/python demo/play.py

test: .venv/with-test
	$(PYTEST) --tier quick $(ARGS)

test-all: $(EVERYTHING)
	$(PYTEST) $(ARGS)

test-long: $(EVERYTHING)
	$(PYTEST) --tier long $(ARGS)

programs:
	@.ci/programs

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/sqlfmt --check $(SQL)

format: .venv/with-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/sqlfmt $(SQL)
	$(BIN)/python tests/support/private_macros.py
	$(BIN)/python tests/support/reference.py

bench: .venv/with-test .venv/dlt/installed .venv/sqlmesh/installed
	PYTHONPATH=tests $(BIN)/python benchmarks/loads.py $(ARGS) || missed=1; \
	PYTHONPATH=tests $(BIN)/python benchmarks/backfill.py $(ARGS) || missed=1; \
	PYTHONPATH=tests $(BIN)/python benchmarks/discovery.py $(ARGS) && exit $${missed:-0}

bench-more: .venv/with-test .venv/dlt/installed
	PYTHONPATH=tests $(BIN)/python benchmarks/dimension_load.py $(ARGS)
	PYTHONPATH=tests $(BIN)/python benchmarks/small_load.py $(ARGS)
	PYTHONPATH=tests $(BIN)/python benchmarks/extract.py $(ARGS)
	PYTHONPATH=tests $(BIN)/python benchmarks/changes.py $(ARGS)
	PYTHONPATH=tests $(BIN)/python benchmarks/erasure.py $(ARGS)
	PYTHONPATH=tests $(BIN)/python benchmarks/answers.py $(ARGS)
	PYTHONPATH=tests $(BIN)/python benchmarks/speedups.py $(ARGS)

# The rules for demo and test call no program but Python.
$(BIN)/pip:
	$(PYTHON) -m venv .venv

# with-runner is the project alone, and each other name adds that extra of pyproject.toml.
.venv/with-%: pyproject.toml constraints.txt Makefile | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt \
		--editable '.$(patsubst %,[%],$(filter-out runner,$*))'
	@: > $@

# Each script in .ci/tools fills a folder of its own, which is made anew when the script changes.
.venv/%/installed: .ci/tools/% | $(BIN)/pip
	rm -rf $(@D)
	$< $(@D)
	@: > $@
