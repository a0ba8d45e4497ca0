# Needs only Python and make. Uses uv from PATH, or installs it under .tools.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --locked

.PHONY: demo test test-lowest lint compile .venv

demo: | $(UV)
	$(RUN) --no-dev vowelstream demo $(ARGS)

test: | $(UV)
	$(RUN) --all-extras pytest $(ARGS)

# The tests, on the oldest version of each library that pyproject.toml allows.
test-lowest: | $(UV)
	$(UV) venv --clear .tools/lowest
	$(UV) pip install --python .tools/lowest --resolution lowest-direct --all-extras -r pyproject.toml
	$(UV) pip install --python .tools/lowest --group dev ".[audio,dask]"
	.tools/lowest/bin/pytest $(ARGS)

lint: | $(UV)
	$(RUN) --all-extras ruff check .
	$(RUN) --all-extras ruff format --check .
	$(RUN) --all-extras mypy

.venv: | $(UV)
	$(UV) sync --locked --all-extras

# Fills numba's cache, which otherwise each test process would do for itself.
compile: | $(UV)
	$(RUN) --all-extras python -c "import vowelstream as vs; vs.simulate('english', infants=1, tokens=2000)"

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv
