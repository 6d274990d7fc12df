PYTHON ?= python3
BIN := .venv/bin

.PHONY: build demo test test-long test-oldest lint docs pictures benchmark

$(BIN)/maturin:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "pip>=25.1" "maturin>=1.9.4,<2"

.venv/dev-tools: pyproject.toml $(BIN)/maturin
	$(BIN)/pip install --quiet --group tools
	touch $@

build: $(BIN)/maturin
	PIP_QUIET=1 VIRTUAL_ENV="$(CURDIR)/.venv" $(BIN)/maturin develop --release --features hooks --quiet

demo: build
	$(BIN)/bayesideal demo

# The scalar kernels are slow to compile, so here only pytest checks them.
test: build .venv/dev-tools
	cargo test --quiet --no-default-features
	BAYESIDEAL_SIMD=avx2 cargo test --quiet --no-default-features -- --skip invariance
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --dist worksteal

test-long: build .venv/dev-tools
	BAYESIDEAL_SIMD=scalar cargo test --quiet -- --skip invariance
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto -m long

# The input tests under the oldest release of each dependency. Those need Python 3.11 or 3.12.
test-oldest: build
	$(PYTHON) -m venv .venv/oldest
	.venv/oldest/bin/pip install --quiet pytest openpyxl polars "pyparsing<3.3" \
		$$(sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml)
	PYTHONPATH=python .venv/oldest/bin/pytest --quiet tests/data tests/design tests/cli

lint: build .venv/dev-tools
	cargo fmt --check
	PYO3_PYTHON="$(CURDIR)/$(BIN)/python" cargo clippy --quiet --all-targets --features hooks -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# The manual is built from the sources, in an environment of its own, so it needs no Rust.
.venv/docs/ready: pyproject.toml
	$(PYTHON) -m venv .venv/docs
	.venv/docs/bin/pip install --quiet "pip>=25.1"
	.venv/docs/bin/pip install --quiet --no-compile --group docs
	touch $@

docs: .venv/docs/ready
	NO_MKDOCS_2_WARNING=1 .venv/docs/bin/mkdocs build --strict

pictures: build
	$(BIN)/python docs/tools/pictures.py

benchmark: build
	$(BIN)/python benchmarks/run.py $(ARGS)
