"""`--domain` and `--operator`."""

import pytest

from tests.extensions import DOMAIN, OPERATOR, STRATEGY, write_extensions

ALL = f"--operator {OPERATOR} --domain {DOMAIN} --strategy {STRATEGY}"


@pytest.fixture(autouse=True)
def own_files(folder, own_code):
    write_extensions(folder)


@pytest.mark.parametrize(("domain", "bound"), [("box", 2), ("deepz", -1.9375), ("deeppoly", -4), (DOMAIN, 2)])
def test_a_domain_gives_its_bound_and_is_recorded(zonoscope, domain, bound):
    facts = zonoscope(
        f"verify net.onnx true.vnnlib --strategy deepz --domain {domain} --trace t.zono --json"
    ).json()
    assert facts["bound"] == pytest.approx(bound)
    assert zonoscope("show t.zono --json").json()["domain"] == domain


def test_radius_names_the_domain_of_its_plain_bound(zonoscope, folder):
    (folder / "x.csv").write_text("0,0\n", encoding="utf-8")
    command = "radius net.onnx x.csv --strategy deepz --step 0.25 --domain deeppoly"
    assert zonoscope(command).out.split()[2] == zonoscope(f"{command} --json").json()["domain"] == "deeppoly"


def test_open_refuses_a_domain_that_fails(zonoscope, folder):
    with (folder / "crown_zero.py").open("a", encoding="utf-8") as file:
        file.write("CrownZero.slopes = lambda *_: 0\n")
    assert "expected the lower and the upper" in zonoscope(f"open --no-browser --domain {DOMAIN}").refusal()


def test_all_three_prove_together_and_no_trace_imports_them(zonoscope, own_code):
    assert "Softsign (node number 1) is not supported" in zonoscope("verify soft.onnx soft.vnnlib").refusal()
    facts = zonoscope(f"verify soft.onnx soft.vnnlib {ALL} --trace t.zono --json").json()
    assert facts["result"] == "unsat" and facts["fixes"] > 0
    own_code()
    assert "Softsign (node number 1) is not supported" in zonoscope("check t.zono").refusal()
    assert "never run" in zonoscope(f"export t.zono --out r.html --operator {OPERATOR}").refusal()
    without = zonoscope(f"check t.zono --operator {OPERATOR} --json").json()
    assert without["claim"] == "confirmed" and "by deepz in place of" in without["reason"]
    given = zonoscope(f"check t.zono --operator {OPERATOR} --domain {DOMAIN} --max-fixes 0 --json").json()
    assert given["claim"] == "confirmed" and "deepz" not in given["reason"]


def test_workers_get_them_and_a_changed_one_runs_the_rows_again(zonoscope, folder):
    (folder / "list.csv").write_text("soft.onnx,soft.vnnlib,60\nnet.onnx,false.vnnlib,60\n", encoding="utf-8")
    assert "1 unsat, 1 sat" in zonoscope(f"batch list.csv --out out.csv --jobs 2 {ALL}").out
    with (folder / "crown_zero.py").open("a", encoding="utf-8") as file:
        file.write("CrownZero.slopes = lambda *_: 1 / 0\n")
    assert "2 unknown" in zonoscope(f"batch list.csv --out out.csv {ALL}").out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--domain octagon", "unknown domain 'octagon': expected one of box, deepz, deeppoly"),
        ("--domain softsign.py:Softsign", "is not a domain"),
        ("--domain absent.py:Mine", "absent.py does not exist"),
        ("--operator Softsign", "expected module:Name or"),
        ("--operator crown_zero.py:CrownZero", "is not an activation"),
        (f"--domain {DOMAIN} --trace crown_zero.py", "crown_zero.py"),
    ],
)
def test_a_bad_one_is_named(zonoscope, options, cause):
    assert cause in zonoscope(f"verify net.onnx true.vnnlib {options}").refusal()
