PYTHON ?= python3
BIN := .venv/bin
SQL := macros demo models tests/dbt
EXTRAS := dev,postgres,mysql,snowflake,redshift,synapse
export DO_NOT_TRACK = 1

.PHONY: demo test lint format bench bench-more

demo: .venv/installed
	$(BIN)/python demo/play.py

test: .venv/installed .venv/scriptdom .venv/azurite .venv/dlt
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfmt --check $(SQL)

format: .venv/installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/sqlfmt $(SQL)

bench: .venv/installed .venv/dlt .venv/sqlmesh
	PYTHONPATH=tests $(BIN)/python benchmarks/loads.py $(ARGS); loads=$$?; \
	PYTHONPATH=tests $(BIN)/python benchmarks/discovery.py $(ARGS) && exit $$loads

bench-more: .venv/installed .venv/dlt
	PYTHONPATH=tests $(BIN)/python benchmarks/dimension_load.py $(ARGS)
	PYTHONPATH=tests $(BIN)/python benchmarks/extract.py $(ARGS)
	PYTHONPATH=tests $(BIN)/python benchmarks/answers.py $(ARGS)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

# Microsoft's T-SQL parser, which the Synapse stand-in loads. It must stand alone: Mono would take
# the wheel's other libraries, which are for .NET Core, in place of its own.
.venv/scriptdom: | .venv/installed
	$(BIN)/pip install --quiet --target $@.wheel --platform manylinux1_x86_64 --no-deps mssql-cli==1.0.0
	mkdir $@
	find $@.wheel -name '*.ScriptDom.dll' -exec mv {} $@ ';'
	rm -r $@.wheel

# The tests' Azure Blob Storage.
.venv/azurite: | .venv/installed
	npm install --prefix $@.part --loglevel error --no-audit --no-fund --no-update-notifier \
		--no-package-lock --ignore-scripts azurite@3.35.0
	mv $@.part $@

# The benchmarks' peers, apart from our own dependencies. The tests also adopt from dlt.
.venv/dlt: | .venv/installed
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet 'dlt[parquet]==1.31.0' duckdb==2.0.1 psycopg2-binary \
		'sqlalchemy<2.1' numpy pandas || { rm -r $@; false; }

.venv/sqlmesh: | .venv/installed
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet sqlmesh==0.236.4 psycopg2-binary || { rm -r $@; false; }
