"""Files that are malformed, unsupported or too large are refused, with the cause and the line."""

import pytest

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.vnnlib import branches, limits, read_vnnlib

DECLARATIONS = "".join(f"(declare-const {name} Real)\n" for name in ("X_0", "X_1", "Y_0", "Y_1"))
HEAD = DECLARATIONS + "(assert (<= 0 X_0 1))\n(assert (<= 0 X_1 1))\n"
NETWORK = "(declare-network f (declare-input X float32 [1,2]) (declare-output Y float32 [2]){})\n"
SECOND = "(declare-network g {} (declare-input A float32 [1,2]) (declare-output B float32 [{}]))"
CHOICE = "(or (<= Y_0 0) (<= Y_1 0))"


def refusal(text):
    with pytest.raises(InputError) as raised:
        read_vnnlib(text)
    return str(raised.value)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_under_any_line_end(line_end):
    text = HEAD + "(assert (or\n(<= Y_0 0)\n(<= Y_7 0)))"
    assert refusal(text.replace("\n", line_end)).startswith("line 9: 'Y_7'")


@pytest.mark.parametrize(
    ("last_line", "cause"),
    [
        ("(assert (<= Y_0 0.12", "never closed"),
        ("(assert (<= Y_0 0)))", "')'"),
        ("Y_0 <= 1", "'Y_0'"),
        ("()", "expected a command"),
        ("(minimize Y_0)", "'minimize'"),
        ("(assert (<= Y_0 0) (<= Y_1 0))", "one condition"),
        ("(assert Y_0)", "where a comparison"),
        ("(assert (or))", "operands of or"),
        ("(assert (<= Y_0))", "operands of <="),
        ("(assert (!= Y_0 Y_1 0))", "operands of !="),
        ("(assert (xor (<= Y_0 0) (<= Y_1 0)))", "'xor'"),
        ("(assert (<= (exp Y_0) 1))", "'exp'"),
        ("(assert (<= (abs Y_0 Y_1) 1))", "operands of abs"),
        ("(assert (<= Y_0 nan))", "'nan'"),
        ("(assert (<= Y_0 0,5))", "'0,5'"),
        ("(assert (<= (/ 1 Y_1) 0))", "division by a variable"),
        ("(assert (<= (* Y_0 (+ (* 1e-400 Y_1) 1)) 0))", "too large for float64"),
        ("(assert (<= (/ Y_0 (- 1 1)) 0))", "division by zero"),
        ("(assert (<= (/ Y_0 1e-400) 0))", "too large for float64"),
        ("(assert (>= X_1 2))", "X_1 has inverted bounds"),
        ("(assert (> X_1 1))", "X_1 has inverted bounds"),
        ("(assert (or (<= Y_0 0) (<= 0.75 X_1 0.25)))", "X_1 has inverted bounds"),
        ("(assert (or (>= X_1 2) (>= X_1 3)))", "X_1 has inverted bounds"),
        ("(declare-const X_1 Real)", "X_1 is declared twice"),
        ("(declare-const X_2 Int)", "'Int'"),
        ("(declare-const speed Real)", "'speed'"),
        ("(declare-const X_01 Real)", "'X_01'"),
        ("(check-sat) (assert (<= Y_0 0))", "follows check-sat"),
        ("(vnnlib-version <3.0>)", "<3.0>"),
        (NETWORK.format(""), "together with declare-const"),
    ],
)
def test_a_faulty_line_is_named(last_line, cause):
    message = refusal(HEAD + last_line)
    assert message.startswith("line 7: ")
    assert cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("; nothing", "declares no input"),
        ("(declare-const X_0 Real)", "declares no output"),
        (HEAD + "(declare-const X_3 Real)", "X_2 is not"),
        (HEAD, "no assertion constrains an output"),
        (HEAD + "(assert (<= Y_0 0)) (assert false)", "nothing to verify"),
        (DECLARATIONS + "(assert (and (<= 0 X_0 1) (<= 0 X_1) (<= Y_0 0)))", "X_1 has no upper bound"),
        (DECLARATIONS + "(assert (and (<= 0 X_0 1) (or (<= 0 X_1 1) (<= Y_0 0))))", "X_1 has no lower bound"),
        (NETWORK.format("") + "(assert (<= 0 X[0,0] 1))", "X[0,1] has no lower bound"),
        (NETWORK.format("") + "(assert (<= X[0,2] 1))", "'X[0,2]' is no element"),
        (NETWORK.format("") + "(assert (<= X[1] 1))", "'X[1]' is no element"),
        (NETWORK.format("") + "(assert (<= X[0,-1] 1))", "cannot read 'X[0,-1]'"),
        (HEAD + "(assert (<= X_0 X_1))", "no assertion constrains an output"),
        (DECLARATIONS + "(assert (and (<= 0 X_0 1) (<= X_0 X_1) (<= Y_0 0)))", "X_1 has no upper bound"),
        (NETWORK.format("") * 2, "'f' is declared twice"),
        (NETWORK.format("") + NETWORK.format("").replace(" f ", " g "), "'X' is declared twice"),
        (NETWORK.format("(declare-hidden H float32 [3])"), "the ONNX name"),
        (NETWORK.format("(equal-to g)"), "an earlier network"),
        (NETWORK.format("") + SECOND.format("(equal-to f)", 3), "differ in shape"),
        (NETWORK.format("") + SECOND.format("(equal-to f) (isomorphic-to f)", 2), "at most one"),
        (NETWORK.format("(declare-weight Z float32 [3])"), "'declare-weight'"),
        ("(declare-network f (declare-input X int8 [1]))", "'int8'"),
        ("(declare-network f (declare-input X Real [1]))", "one declare-output"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, cause):
    assert cause in refusal(text)


def wide_choices():
    """A small file whose conditions, written out over a million outputs, would fill gigabytes."""
    rivals = " ".join(f"(<= Y[{i}] 0)" for i in range(1000))
    return (
        "(declare-network f (declare-input X Real []) (declare-output Y Real [1000000]))"
        f"(assert (<= 0 X 1)) (assert (or {rivals}))"
    )


PAST_A_LIMIT = {
    "nesting": lambda: "(" * 100_000,
    "disjuncts": lambda: HEAD + f"(assert {CHOICE})" * 100,
    "copying": lambda: HEAD + f"(assert {'(or (<= Y_0 1) (and true ' * 90}{CHOICE * 15}{'))' * 90})",
    "numbers": wide_choices,
    "exponent": lambda: HEAD + "(assert (<= Y_0 1e999999999))",
    "negative exponent": lambda: HEAD + "(assert (<= Y_0 1e-999999999))",
    "digits": lambda: HEAD + f"(assert (<= Y_0 0.{'3' * 100_000}))",
    "product": lambda: HEAD + f"(assert (<= Y_0 (* {'1e-300 ' * 10_000})))",
    "degree": lambda: HEAD + f"(assert (<= (* {'Y_0 ' * 65}) 1))",
    "variable number": lambda: "(declare-const X_999999999999 Real)",
    "tensor size": lambda: "(declare-network f (declare-input X Real [100000,100000]))",
}


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_limits(kind, monkeypatch):
    if kind == "copying":  # The real limit takes a second to reach.
        monkeypatch.setattr(branches, "MAX_EXPANSION", branches.MAX_EXPANSION // 10)
    assert "limit" in refusal(PAST_A_LIMIT[kind]())


@pytest.mark.parametrize("term", ["1e309", "(* 1e200 1e200)"])
def test_numbers_beyond_float64(term):
    assert "too large for float64" in refusal(HEAD + f"(assert (<= Y_0 {term}))")


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: f"(<= {'(+ 1 ' * depth}Y_0{')' * depth} 0)",
        lambda depth: f"{'(or (<= Y_0 0) (and (<= Y_1 0) ' * (depth // 2)}(<= Y_0 0){')' * depth}",
    ],
)
def test_the_deepest_nesting_allowed_is_read(nested):
    assert read_vnnlib(HEAD + f"(assert {nested(limits.MAX_NESTING - 2)})").outputs == 2
    assert "nested" in refusal(HEAD + f"(assert {nested(limits.MAX_NESTING)})")
