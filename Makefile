VENV ?= .venv
PYTHON ?=
WORKERS ?= auto
ARGS ?=

.PHONY: help demo test lint bench venv

help:
	@echo 'make demo    verify the healthy fake device'
	@echo "make test    run the project's own tests"
	@echo 'make lint    run ruff and mypy'
	@echo 'make bench   time adbgate beside a shell script, on the rig'

demo: venv
	"$(VENV)/bin/adbgate" verify --demo $(ARGS)

test: venv
	"$(VENV)/bin/pytest" tests --numprocesses=$(WORKERS) --dist=worksteal $(ARGS)

lint: venv
	"$(VENV)/bin/ruff" check .
	"$(VENV)/bin/ruff" format --check .
	"$(VENV)/bin/mypy"

bench: venv
	"$(VENV)/bin/python" benchmarks/speed.py $(ARGS)

# Not a file target: make cannot name a file whose path has a space.
venv:
	@sh .ci/venv.sh "$(VENV)" "$(PYTHON)"
