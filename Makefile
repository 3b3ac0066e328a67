VENV ?= .venv
PYTHON ?=
WORKERS ?= auto
ARGS ?=
FILES ?= adbgate/model/verdict.py
TESTS ?= tests/adbgate/model

# Each test is in exactly one of `make test` and `make exhaustive`.
SLOW = exhaustive or rig or browser or packaging
# These plugins cost a millisecond for each test, and only the runs that tests start need them.
PYTEST = "$(VENV)/bin/pytest" -pno:html -pno:metadata -pno:rerunfailures -pno:logging

.PHONY: help demo test exhaustive other-plugins lint bench growth mutate fuzz agents docs venv

help:
	@echo 'make demo    verify the healthy fake device'
	@echo "make test    run the project's own tests"
	@echo 'make exhaustive  run the rest of them: the long sweeps, the rig, the browser and packaging'
	@echo 'make lint    run ruff, mypy and the import rules'
	@echo 'make bench   time adbgate beside a shell script and Mobly, on the rig'
	@echo 'make growth  measure time and memory as answers grow'
	@echo 'make mutate  mutate FILES with mutmut, and list what TESTS do not catch'
	@echo 'make fuzz    fuzz the parsers, the kinds, the gate and the hook'
	@echo 'make agents  test the hooks with the real Codex and Claude Code, from npm'
	@echo 'make docs    renew the schemas, and the parts of the manual that are made from the code'

demo: venv
	"$(VENV)/bin/adbgate" verify --demo $(ARGS)

test: venv
	$(PYTEST) tests --numprocesses=$(WORKERS) --dist=worksteal -m 'not ($(SLOW))' $(ARGS)

exhaustive: other-plugins
	$(PYTEST) tests --numprocesses=$(WORKERS) --dist=worksteal -m '$(SLOW)' $(ARGS)

# Not in the environment itself, where pytest would load them for every run. The list's copy marks a whole install.
other-plugins: venv
	@cmp -s requirements-plugins.txt "$(VENV)/other-plugins/installed" || { \
	  rm -rf "$(VENV)/other-plugins" && \
	  "$(VENV)/bin/python" -m pip install --quiet --no-deps -r requirements-plugins.txt \
	    --target="$(VENV)/other-plugins/site-packages" && \
	  cp requirements-plugins.txt "$(VENV)/other-plugins/installed"; }

lint: venv
	"$(VENV)/bin/ruff" check .
	"$(VENV)/bin/ruff" format --check .
	"$(VENV)/bin/mypy"
	"$(VENV)/bin/lint-imports" --no-cache --no-logo

bench: venv
	"$(VENV)/bin/python" -m pip install --quiet -r requirements-bench.txt
	"$(VENV)/bin/python" benchmarks/speed.py $(ARGS)

growth: venv
	"$(VENV)/bin/python" benchmarks/growth.py $(ARGS)
	"$(VENV)/bin/python" benchmarks/scale.py
	"$(VENV)/bin/python" benchmarks/logs.py
	"$(VENV)/bin/python" benchmarks/history.py

mutate: venv
	"$(VENV)/bin/python" -m pip install --quiet -r requirements-mutate.txt
	sh benchmarks/mutate.sh "$(VENV)/bin/mutmut" '$(FILES)' $(TESTS)

fuzz: venv
	"$(VENV)/bin/python" -m pip install --quiet -r requirements-fuzz.txt
	"$(VENV)/bin/python" benchmarks/fuzz.py $(ARGS)

agents: venv
	tests/real_agents/run "$(VENV)/bin/pytest" $(ARGS)

docs: venv
	PYTHONPATH=tests "$(VENV)/bin/python" -m docs.generated
	"$(VENV)/bin/python" -m adbgate.reports.evidence >docs/schemas/evidence.schema.json
	"$(VENV)/bin/adbgate" lint --schema=spec >docs/schemas/spec.schema.json
	"$(VENV)/bin/adbgate" lint --schema=policy >docs/schemas/policy.schema.json

# Not a file target: make cannot name a file whose path has a space.
venv:
	@sh .ci/venv.sh "$(VENV)" "$(PYTHON)"
