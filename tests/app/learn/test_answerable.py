"""A lesson that nobody could complete is found as it loads, and one that somebody could is never withheld."""

import random
import re

import pytest

from tests.app.tabs import Driver, proved
from zonoscope.app.learn.course import load_course, shipped_course
from zonoscope.app.learn.lessons import answerable
from zonoscope.app.learn.lessons.answerable import obstacles
from zonoscope.app.learn.lessons.format import Demand
from zonoscope.app.learn.lessons.lesson import load_lesson
from zonoscope.app.learn.lessons.pads import GeneratorPad, ReluPad, WitnessPad
from zonoscope.app.learn.lessons.reach import reach
from zonoscope.app.learn.lessons.settings import Generators, Relu, Witness
from zonoscope.engine.cancellation import never_cancel
from zonoscope.engine.errors import InputError

WORKED = 'debug = { sample = "worked-example"'
MUTE = f'{WORKED}, hide = ["controls", "right"] }}'
FINE = 'format = 1\ntitle = "Mine"\n[[step]]\ntitle = "One"\ntext = "a"\nrelu = {}\n'


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(answerable, "SECONDS", 100)


def write(folder, text, name="mine"):
    """As the second step."""
    (folder / "lessons").mkdir(exist_ok=True)
    (path := folder / "lessons" / f"{name}.toml").write_text(
        f'{FINE}[[step]]\ntitle = "Two"\ntext = "b"\n{text}', encoding="utf-8"
    )
    return path


def task(goal, exhibit):
    return f'task = "Do it."\nuntil = {{ {goal} }}\n{exhibit}\n'


def question(*choices):
    listed = ", ".join(f'{{ text = "x", {choice} }}' for choice in choices)
    return f'relu = {{}}\nquestion = {{ ask = "?", explanation = "!", choice = [{listed}] }}'


@pytest.mark.parametrize(
    ("goal", "exhibit", "cause"),
    [
        ('height = "2"', "relu = {}", "height = '2', but here height is always a number"),
        ('undecided = "yes"', "relu = {}", "one of true and false"),
        ("upper = { at_least = 6 }", "relu = {}", "at most 5 (that is the reach)"),
        ("upper = { equals = 1, at_least = 2 }", "relu = {}", "which no number is"),
        ("excess = { at_least = 1.5 }", "relu = {}", "without slope"),
        ("undecided = true, lower = 1", "relu = {}", "undecided = true and lower = 1, which never hold"),
        ("angle = { at_least = 40 }", "generators = {}", "always 0 (sliders does not have 'angle')"),
        ("angle = 22.5", 'generators = { sliders = ["angle"] }', "a whole number"),
        ("fill = { at_most = 50 }", "generators = { box = true }", "a box fills itself"),
        ("x0 = 2", 'witness = { sample = "worked-example" }', "that is the box"),
        ("violates = true", 'witness = { sample = "worked-example" }', "abstraction 0 is safe"),
        ("fixes = 1.5", f"{WORKED} }}", "a whole number"),
        ("layer = 9", f"{WORKED} }}", "at most 5"),
        ("found = true", f"{WORKED} }}", "the tool is not 'probe'"),
        ("correct = true", f"{WORKED} }}", "none, which meets no goal"),
        ('made_by = "me"', f"{WORKED} }}", "'student' or a strategy"),
        ('neuron = "x1"', f"{WORKED} }}", "one of 'x₁,₀'"),
        ("root_bound = -1.94", f"{WORKED} }}", "always -1.9375"),
        ("critical = 3", f"{WORKED} }}", "critical is always 2"),
        ('verdict = "refuted"', f"{WORKED} }}", "the property is true"),
        ('fixes = 0, last_fix = "split"', f"{WORKED} }}", "never hold together"),
        ('verdict = "verified"', MUTE, "no fix can be made"),
        (
            'last_fix = "bisection"',
            f'{WORKED}, hide = ["controls"], moves = ["split"] }}',
            "moves has no other",
        ),
        ('output = "speed"', "tiler = {}", "one of 'offset' and 'angle'"),
        ("noise = { at_least = 1 }", "tiler = {}", "the detector is hidden"),
    ],
)
def test_a_task_that_cannot_be_done_is_named(tmp_path, goal, exhibit, cause):
    write(tmp_path, task(goal, exhibit))
    start = re.escape("mine.toml: step 2 ('Two'): the task cannot be done, as it needs ")
    with pytest.raises(InputError, match=f"^{start}.*{re.escape(cause)}"):
        load_course(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        question("right_if = { upper = 9 }", "right = true"),
        question("right_if = { upper = 9 }", "right_if = { upper = 5 }"),
        question("right_if = { upper = 9 }", "right_if = {}"),
        f'{WORKED} }}\nquestion = {{ ask = "?", explanation = "!", answer = "digit" }}',
        task("undecided = 1", "relu = {}"),
        task("angle = 22.5", 'generators = { angle = 22.5, sliders = ["angle"] }'),
        task('made_by = "student + auto + my.py:Own"', f"{WORKED} }}"),
        task('verdict = "not proved", layer = 5, critical = 2', MUTE),
    ],
)
def test_a_step_that_can_be_completed_passes(tmp_path, text):
    assert obstacles(load_lesson(write(tmp_path, text))) == []


def test_the_shipped_lessons_pass_and_so_does_what_is_not_decided_in_time(tmp_path, monkeypatch):
    monkeypatch.setattr(answerable, "SECONDS", 0.2)
    assert [it for lesson in shipped_course().lessons.values() for it in obstacles(lesson)] == []
    monkeypatch.setattr(answerable, "SECONDS", 0)
    assert obstacles(load_lesson(write(tmp_path, task('verdict = "refuted"', f"{WORKED} }}")))) == []


def test_the_rest_of_a_course_opens(tmp_path, caplog):
    write(tmp_path, question("right_if = { upper = 9 }", "why = 'No.'", "right_if = { slope = 2 }"), "2-relu")
    write(tmp_path, "relu = {}")
    course = load_course(tmp_path)
    fault = "2-relu.toml: step 2 ('Two'): no choice can be right, as choice 1 needs upper = 9"
    assert fault in caplog.text and "choice 3 needs slope = 2" in caplog.text
    assert list(course.lessons)[:3] == ["mine", "1-zonotopes", "3-witnesses"]
    with Driver(proved(), course=course) as page:
        assert fault in page.text("learn")
        assert fault in page("follow_link", "lesson=2-relu").notices[0] and not page.store.learning.guide


def test_whatever_a_student_reaches_on_a_pad_passes_as_a_goal():
    draw, sketch = random.Random(0), shipped_course().lessons["3-witnesses"].materials[1]
    turning = Generators(generators=((9, 1), (0, 2), (1, 1)), sliders=("angle", "repeats"), reach=2)
    box, line, narrow = (
        Generators(box=True),
        Generators(generators=((1, 1),)),
        Relu(lower=-1, upper=-0.95, reach=1),
    )
    for settings, pad, material, handles in [
        (turning, GeneratorPad(turning), None, ["centre", "generator1", "generator2", "angle", "repeats"]),
        (box, GeneratorPad(box), None, ["generator0", "generator1"]),
        (line, GeneratorPad(line), None, ["centre", "generator0"]),
        (narrow, ReluPad(narrow), None, ["lower", "upper"]),
        (Relu(slope=0.5), ReluPad(Relu(slope=0.5)), None, ["lower", "upper", "slope"]),
        (Witness(sample="worked-example", layer=2), WitnessPad(sketch), sketch, ["input", "output0"]),
    ]:
        possible = reach(settings, material, settings.facts, never_cancel)
        assert set(possible.ranges) == set(settings.facts)
        for _ in range(100):
            pad.move(draw.choice(handles), *(draw.choice([-99, 99, draw.uniform(-3, 3)]) for _ in "xy"))
            goal = {name: Demand(equals=fact) for name, fact in pad.facts().items() if fact is not None}
            assert answerable._cause(goal, possible) is None
