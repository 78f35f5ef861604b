#!/bin/bash
# VNN-COMP: install_tool.sh v1. Installs this checkout into its .venv, and compiles the kernels.
set -euo pipefail
[ "${1:-}" = v1 ] || { echo "expected the first argument v1" >&2; exit 1; }
cd "$(dirname "$0")/../.."

[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
# Left to the package's own range, pip may fetch gigabytes of CUDA libraries.
.venv/bin/python -m pip install --disable-pip-version-check torch==2.13.0
.venv/bin/python -m pip install --disable-pip-version-check --editable .
tools/vnncomp/prepare_instance.sh v1
