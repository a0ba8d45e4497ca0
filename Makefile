# Needs only Python and make. Uses uv from PATH, or installs it under .tools.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --locked

.PHONY: demo test lint

demo: | $(UV)
	$(RUN) --no-dev vowelstream demo $(ARGS)

test: | $(UV)
	$(RUN) --all-extras pytest $(ARGS)

lint: | $(UV)
	$(RUN) --all-extras ruff check .
	$(RUN) --all-extras ruff format --check .
	$(RUN) --all-extras mypy

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv
