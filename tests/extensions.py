"""The operator, the domain and the strategy of `examples/`, and a problem that needs all three."""

from pathlib import Path

from tests.onnx_models import model

EXAMPLES = Path(__file__).parents[1] / "examples"
FILES = "softsign.py", "crown_zero.py", "look_ahead.py"
OPERATOR, DOMAIN, STRATEGY = "softsign.py:Softsign", "crown_zero.py:CrownZero", "look_ahead.py:LookAhead"


def write_extensions(folder: Path) -> None:
    """Also soft.onnx, which is softsign(s + 1) - softsign(s) and at most 2/3, and soft.vnnlib: under 0.9."""
    for name in FILES:
        (folder / name).write_bytes((EXAMPLES / name).read_bytes())
    body = "a = Gemm(x, W, b); h = Softsign(a); y = MatMul(h, V)"
    (folder / "soft.onnx").write_bytes(model(body, (1, 2), W=[[1.0, 1], [1, 1]], b=[1.0, 0], V=[[1.0], [-1]]))
    declared = "".join(f"(declare-const {name} Real)" for name in ("X_0", "X_1", "Y_0"))
    box = "".join(f"(assert (>= X_{i} -1))(assert (<= X_{i} 1))" for i in range(2))
    (folder / "soft.vnnlib").write_text(f"{declared}{box}(assert (>= Y_0 0.9))", encoding="utf-8")
