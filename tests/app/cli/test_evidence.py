"""`certify`, `check` of a certificate, and `import`."""

import threading
import time

import pytest

from tests.filed_problems import filed
from tests.onnx_models import model

FILES = "--network filed.onnx --property filed.vnnlib"


@pytest.fixture
def certified(zonoscope, folder):
    filed().save(folder)
    assert (
        zonoscope("verify filed.onnx filed.vnnlib --trace run.zono --json").json()["rounding"]["type"]
        == "float32"
    )
    assert (
        zonoscope("certify run.zono --out run.zcert --json").json()["bytes"]
        == (folder / "run.zcert").stat().st_size
    )


def test_a_certificate_is_checked_against_the_users_own_files(zonoscope, folder, certified):
    assert zonoscope(f"check run.zcert {FILES}").out.splitlines()[-1] == "unsat"
    filed(margin=-0.001).save(folder)
    facts = zonoscope(f"check run.zcert {FILES} --json").json()
    assert (facts["result"], facts["claim"]) == ("unknown", "rejected")
    assert facts["reason"].startswith(f"sub-problem {facts['node']}: ")


def test_what_cannot_be_certified_or_checked_is_refused(zonoscope, folder, certified):
    assert "both --network and --property" in zonoscope("check run.zcert").refusal()
    assert "are for a certificate" in zonoscope(f"check run.zono {FILES}").refusal()
    assert "would overwrite" in zonoscope("certify run.zono --out filed.onnx").refusal()
    (folder / "smooth.onnx").write_bytes(model("y = Tanh(x)", x=(1, 2)))
    assert "has Tanh" in zonoscope("check run.zcert --network smooth.onnx --property filed.vnnlib").refusal()
    zonoscope("verify net.onnx false.vnnlib --trace false.zono")
    assert "has a counterexample" in zonoscope("certify false.zono --out false.zcert").refusal()


def test_every_unsat_speaks_of_rounding(zonoscope):
    assert "float32 rounding:     covered" in zonoscope("verify net.onnx true.vnnlib").out
    assert zonoscope("verify net.onnx false.vnnlib --json").json()["rounding"] is None


def test_import_follows_a_log_to_its_end(zonoscope, folder):
    filed().save(folder)
    (log := folder / "run.jsonl").write_text('{"node": 0, "bound": -1}\n', encoding="utf-8")

    def finish():
        deadline = time.monotonic() + 60
        while not (folder / "run.zono").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        with log.open("a", encoding="utf-8") as file:
            file.write('{"node": 0, "bound": 5}\n{"end": true}\n')

    (writer := threading.Thread(target=finish)).start()
    ran = zonoscope("import filed.onnx filed.vnnlib run.jsonl --trace run.zono --follow")
    writer.join()
    assert "0 splits so far" in ran.err and "has the tool's bound 5, but the input (" in ran.out
    assert ran.out.splitlines()[-1] == zonoscope("check run.zono --json").json()["result"] == "unsat"
    facts = zonoscope("import filed.onnx filed.vnnlib run.jsonl --json").json()
    assert (facts["gaps"][0]["theirs"], len(facts["unsound"][0]["inputs"])) == (5, 2)
    assert (
        "filed.vnnlib: this is not an APTP proof"
        in zonoscope("import filed.onnx filed.vnnlib filed.vnnlib").refusal()
    )
