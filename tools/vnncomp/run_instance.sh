#!/bin/bash
# VNN-COMP: run_instance.sh v1 CATEGORY ONNX VNNLIB RESULT_FILE TIMEOUT
set -euo pipefail
[ "$#" = 6 ] && [ "$1" = v1 ] || { echo "expected v1 CATEGORY ONNX VNNLIB RESULT_FILE TIMEOUT" >&2; exit 1; }

python="${ZONOSCOPE_PYTHON:-$(dirname "$0")/../../.venv/bin/python}"
# The competition's clock includes the imports, which --timeout does not.
seconds=$(LC_ALL=C awk -v limit="$6" 'BEGIN { print (limit > 10 ? limit - 5 : limit / 2) }')
echo timeout > "$5"
"$python" -m zonoscope.app verify --timeout "$seconds" --memory none --result "$5" -- "$3" "$4" || {
    status=$?
    echo error > "$5"
    exit "$status"
}
