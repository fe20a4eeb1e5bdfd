# Every target sets up what it needs in a local virtual environment. ARGS goes to the tool.
# The Python in .python-version, or else the default one. That is asked for outside this folder,
# where pyenv does not insist on the version that is missing.
WHERE := -c 'import sys; print(sys.executable)'
PYTHON ?= "$$(python$$(cat .python-version) $(WHERE) 2>/dev/null || (cd / && python3 $(WHERE)))"
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench docs device clean

demo: device
	mkdir -p out
	$(BIN)/clproc run samples/clip.mp4 -o out/demo.mp4 -y --profile --slots copy \
		-e procamp:contrast=1.1,saturation=1.2 -e lut3d:samples/warm.cube -e unsharp:0.8 $(ARGS)

test: $(VENV)/.has-dev device
	$(BIN)/python -m pytest -n logical --dist worksteal $(ARGS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench device
	$(BIN)/python -m benchmarks $(ARGS)

docs: device
	$(BIN)/python -m docs.make_effects

# Exit status 3 means that no device works. The system's PoCL is then installed, if that takes no
# password; otherwise the second `clproc devices` stops make, with the command to run.
device: $(VENV)/.has-clproc
	@$(BIN)/clproc devices >/dev/null 2>&1 || { \
		if [ $$? = 3 ] && { [ "$$(id -u)" = 0 ] || sudo -n true 2>/dev/null; }; then \
			sh -xc "$$($(BIN)/python -c \
				'from clproc.device.drivers import install_command; print(install_command() or "")')"; \
		fi; \
		$(BIN)/clproc devices; }

# Two pips must not write to the environment at once.
.NOTPARALLEL:

clean:
	rm -rf $(VENV) out dist

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-clproc: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $(VENV)/.has-clproc $@
