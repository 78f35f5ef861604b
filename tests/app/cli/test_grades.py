"""`check FOLDER --against CHALLENGE`, and `check CHALLENGE.toml`."""

import csv
import io
import json
import tomllib

import pytest

from tests.challenges import FIRST, OPINION, SHIPPED, run_by, solution
from zonoscope.app.cli.grading import Row, find_challenge, hand_ins, print_rows
from zonoscope.engine import save_trace
from zonoscope.engine.challenges.grading import Grade


def test_every_hand_in_of_a_class_gets_a_row(zonoscope, folder):
    (folder / "class" / "late" / ".git").mkdir(parents=True)
    save_trace(solution(OPINION).trace, folder / "class" / "=1+1.zono")
    save_trace(run_by("surgeon", OPINION), folder / "class" / "late" / "run.zono")
    save_trace(solution(FIRST).trace, folder / "class" / "wrong.zono")
    for name in ("essay.pdf", ".DS_Store", "late/.git/HEAD"):
        (folder / "class" / name).write_bytes(b"%PDF-1.7")
    ran = zonoscope(f"check class --against {OPINION} --csv")
    header, *rows = csv.reader(io.StringIO(ran.out))
    assert (ran.status, ran.err) == (0, "")
    assert header == ["file", "credit", "verdict", "fixes", "par", "made_by", "reason"]
    assert [row[:6] for row in rows] == [
        ["'=1+1.zono", "yes", "unsat", "2", "2", "student"],
        ["essay.pdf", "no", "", "", "2", ""],
        ["late/run.zono", "yes", "unsat", "4", "2", "surgeon"],
        ["wrong.zono", "no", "", "", "2", ""],
    ]
    assert "another problem" in rows[3][6]


def test_ctrl_c_prints_the_grades_so_far(zonoscope, folder, monkeypatch):
    def grades(*_):
        yield Grade(False, "it is no trace")
        raise KeyboardInterrupt

    monkeypatch.setattr("zonoscope.app.cli.grading._grades", grades)
    ran = zonoscope(f"check . --against {FIRST} --csv")
    assert (ran.status, len(ran.out.splitlines())) == (130, 2) and "only 1 of the 3 hand-ins" in ran.err


def test_text_from_a_file_stays_text_in_every_form(capsys):
    challenge, printed = SHIPPED[FIRST], {}
    row = Row.of("a\x1b[2J\n.zono", challenge, Grade(False, "two\nlines", None, 3, ("@own:Name",)))
    for form in ("table", "csv", "json"):
        print_rows(challenge, [row], form)
        printed[form] = capsys.readouterr().out
    assert "\x1b" not in "".join(printed.values())
    assert printed["table"].splitlines()[2:] == ["First cut: credit for 0 of 1 hand-in"]
    assert printed["csv"].splitlines()[1].endswith(",no,,3,1,'@own:Name,two lines")
    assert json.loads(printed["json"])["hand_ins"] == [row._asdict()]


def test_one_file_is_a_class_too_and_the_challenge_is_no_hand_in(folder):
    assert list(hand_ins(folder / "net.onnx", find_challenge(FIRST))) == ["net.onnx"]
    assert list(hand_ins(folder, folder / "net.onnx")) == ["false.vnnlib", "true.vnnlib"]


def test_a_teacher_gets_lines_to_paste(zonoscope, folder):
    head = 'format = 1\ntitle = "Own"\nnetwork.file = "net.onnx"\nproperty.file = "true.vnnlib"\n'
    (folder / "own.toml").write_text(head, encoding="utf-8")
    assert "no goal yet" in zonoscope("check . --against own.toml").refusal()
    lines = zonoscope("check own.toml").out
    assert tomllib.loads(lines) == {"goal": "prove", "par": 1, "least": True}
    (folder / "own.toml").write_text(head + lines, encoding="utf-8")
    assert zonoscope("check own.toml --json").json()["agrees"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (".", "expected --against"),
        ("net.onnx --csv", "expected --against"),
        (". --against nothing", f"one of {FIRST}"),
        (". --against gone.toml", "file not found"),
        (f"gone --against {FIRST}", "no such file or folder"),
        (f". --against {FIRST} --csv --json", "expected one of them"),
        (f". --against {FIRST} --max-fixes 3", "no fixes are added"),
        (f". --against {FIRST} --timeout 0", "more than 0 seconds"),
    ],
)
def test_bad_arguments_are_refused(zonoscope, arguments, cause):
    assert cause in zonoscope(f"check {arguments}").refusal()
