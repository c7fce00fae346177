PYTHON ?= python3
BIN := .venv/bin
# An official ROS 2 sets ROS_DISTRO, and must not be mixed with the community wheels.
ROS := $(if $(ROS_DISTRO),,ros)
VENV_FLAGS := $(if $(ROS_DISTRO),--system-site-packages)
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
# Humble reads only this variable, and Iron and Jazzy warn of it.
ifeq ($(filter iron jazzy,$(ROS_DISTRO)),)
export ROS_LOCALHOST_ONLY := 1
endif

.PHONY: demo view test test-quick test-release lint docs setup setup-dev setup-py310 setup-lerobot

demo: setup
	@exec $(BIN)/armscout demo $(ARGS)

# macOS opens the viewer only under MuJoCo's own launcher.
view: setup
	@exec $(BIN)/$(if $(filter Darwin,$(shell uname)),mjpython,python) -m armscout view $(ARGS)

# An official ROS 2 brings pytest plugins that fail under a current pytest.
# The tests start many processes, each of which would otherwise compile the source again.
test test-quick test-release: export PYTHONDONTWRITEBYTECODE :=
test: setup-dev
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest -p xdist -n 3 --dist loadgroup -m 'not release' $(ARGS)

test-quick: setup-dev
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest -p xdist -n 2 -m 'not slow' $(ARGS)

test-release: setup-dev
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest -p xdist -n 3 --dist loadgroup -m release $(ARGS)

lint: setup-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy docs/generate_reference.py
	$(BIN)/lint-imports

docs: setup
	$(BIN)/python -m docs.generate_reference
	$(BIN)/python -m benchmarks.pages

setup: .venv/installed

# Ubuntu 22.04's pip would build with the system's setuptools, which is too old to read pyproject.toml.
.venv/installed: pyproject.toml setup.py constraints.txt
	@echo "Installing into .venv; this takes a minute or two." >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV_FLAGS) .venv
	@$(BIN)/python -m pip install --quiet 'pip>=23.2.1' >&2
	@$(INSTALL) '.$(ROS:%=[%])' >&2
	@$(BIN)/armscout --help >/dev/null
	@touch $@

setup-dev: .venv/installed-dev

.venv/installed-dev: .venv/installed
	@$(INSTALL) '.[dev,atari,box2d,ray]' >&2
	@touch $@

# Humble's Python with Ubuntu 22.04's setuptools, for a few tests, and the wheels that they install offline.
# It needs micromamba; conda-forge also has a CPU build of torch for it.
setup-py310: .py310/installed

.py310/installed: pyproject.toml setup.py
	test -x .py310/bin/python || micromamba create --yes --quiet --prefix "$(CURDIR)/.py310" \
		--channel conda-forge python=3.10 pip 'pytorch=2.10.0=cpu*'
	.py310/bin/python -m pip install --quiet --editable '.[ros]' setuptools==59.6.0 wheel==0.37.1
	.py310/bin/python -m pip download --quiet --dest .py310/wheels pip==22.0.2
	.py310/bin/python -m pip download --quiet --dest .py310/wheels pip setuptools wheel
	@touch $@

# The bridge, apart from .venv, since LeRobot needs Python 3.12. It needs micromamba too.
setup-lerobot: .lerobot/installed

.lerobot/installed: pyproject.toml setup.py
	test -x .lerobot/bin/python || micromamba create --yes --quiet --prefix "$(CURDIR)/.lerobot" \
		--channel conda-forge python=3.12 pip 'pytorch=2.10.0=cpu*'
	.lerobot/bin/python -m pip install --quiet --no-compile --editable '.[ros,servos]'
	.lerobot/bin/python -m pip install --quiet --no-compile --no-deps lerobot==0.6.1
	PYTHONDONTWRITEBYTECODE= .lerobot/bin/python -c 'import armscout.lerobot.node, lerobot.robots.so_follower'
	@touch $@
