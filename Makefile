PYTHON ?= python3
VENV := .venv
INSTALL := $(VENV)/bin/python -m pip install --disable-pip-version-check
BROWSERS := chromium chromium-browser google-chrome
DEBIAN_ROOT := { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && ! grep -qs '^ID=ubuntu' /etc/os-release; }
APT_INSTALL := sh -c 'apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$$0"'

.PHONY: run test samples browser

# Open the app on the worked example. Pass options with, for example, ARGS="--sample mnist-3x10".
run: $(VENV)/package.stamp
	$(VENV)/bin/zonoscope $(ARGS)

test: $(VENV)/dev.stamp browser
	$(VENV)/bin/python tools/check.py

# Train the sample networks again and rewrite sample_models/data.
samples: $(VENV)/train.stamp
	$(VENV)/bin/python -m zonoscope.sample_models.training sample_models/data

# The browser tests use a Chromium from PATH, or else Playwright's own. Ubuntu's package is only a snap.
# The one test in Firefox is skipped where there is none.
browser: $(VENV)/dev.stamp
	@command -v firefox >/dev/null || command -v firefox-esr >/dev/null || ! $(DEBIAN_ROOT) || $(APT_INSTALL) firefox-esr
	@for name in $(BROWSERS); do command -v $$name >/dev/null && exit 0; done; \
	if $(DEBIAN_ROOT); then \
		$(APT_INSTALL) chromium; \
	else \
		$(VENV)/bin/python -m playwright install chromium; \
	fi

# torch goes first and pinned: left to the package's own range, pip may fetch gigabytes of CUDA libraries.
$(VENV)/torch.stamp:
	test -x $(VENV)/bin/python || $(PYTHON) -m venv $(VENV)
	$(INSTALL) torch==2.13.0
	touch $@

# These compile the kernels, so that the first runs start quickly.
$(VENV)/package.stamp: pyproject.toml $(VENV)/torch.stamp
	$(INSTALL) --editable .
	$(VENV)/bin/zonoscope tile road --cell 40 >/dev/null
	$(VENV)/bin/python -c "from zonoscope.engine.kernels.warming import warm_up; warm_up()"
	touch $@

# An extra installs the package too.
$(VENV)/dev.stamp $(VENV)/train.stamp: $(VENV)/%.stamp: pyproject.toml $(VENV)/torch.stamp
	$(INSTALL) --editable ".[$*]"
	touch $(VENV)/package.stamp $@
