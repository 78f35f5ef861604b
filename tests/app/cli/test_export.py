from pathlib import Path


def test_a_trace_is_exported_and_marked_unchecked(zonoscope):
    assert zonoscope("verify net.onnx false.vnnlib --trace run.zono").status == 0
    ran = zonoscope("export run.zono --out run.html")
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.startswith("wrote run.html")
    text = Path("run.html").read_text(encoding="utf-8")
    assert "<b>Unchecked: " in text
    assert ">counterexample</button>" in text


def test_bad_input_is_refused_and_nothing_is_lost(zonoscope):
    kept = "<!doctype html><title>Old – zonoscope report</title>"
    Path("old.html").write_text(kept, encoding="utf-8")
    assert "true.vnnlib" in zonoscope("export true.vnnlib --out old.html").refusal()
    assert "missing.nc" in zonoscope("export missing.nc --out old.html").refusal()
    assert "--limit" in zonoscope("export net.onnx --out old.html --limit 0").refusal()
    assert "would overwrite" in zonoscope("export old.html --out old.html").refusal()
    assert "folder does not exist" in zonoscope("export old.html --out nowhere/new.html").refusal()
    assert Path("old.html").read_text(encoding="utf-8") == kept
