#!/bin/bash
# VNN-COMP: prepare_instance.sh v1 CATEGORY ONNX VNNLIB. It reads no file of the instance.
set -euo pipefail
[ "${1:-}" = v1 ] || { echo "expected the first argument v1" >&2; exit 1; }

python="${ZONOSCOPE_PYTHON:-$(dirname "$0")/../../.venv/bin/python}"
"$python" -c "from zonoscope.engine.kernels.warming import warm_up; warm_up()"
