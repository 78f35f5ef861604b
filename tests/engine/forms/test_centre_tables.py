"""A CSV file of centres is read right, or refused by its cause."""

import pytest
import torch

from tests.shared_data import shared
from zonoscope.engine import InputError, load_network
from zonoscope.engine.forms.centres import read_examples
from zonoscope.engine.graph.network import Node, assemble
from zonoscope.engine.ops import Dense

FLAGGED = [[1, 0.5, 0.25, 0.75], [0, 0.5, 1, 2]]
"""The first feature would pass for a label."""
ROWS = "1,0.5,0.25,0.75\n0,0.5,1,2"
LABELLED = "1,0.5,0.25,0.75,0\n0,0.5,1,2,1"


def read(text, size=4, classes=2):
    weight = torch.ones(classes, size, dtype=torch.float64)
    network = assemble((1, size), [Node("dense", Dense(weight), (0,), (1, classes))])
    return read_examples(text.encode("utf-8"), "rows.csv", network)


def test_the_reported_files():
    folder = shared("faults/centres")
    network = load_network(folder / "network.onnx")
    examples = read_examples((folder / "outcome.csv").read_bytes(), "outcome.csv", network)
    assert examples.values.tolist() == [[1, 0.5, 0.3, 0.7], [0, 0.2, 0.9, 0.1]]
    assert examples.labels == ("0", "1")
    with pytest.raises(InputError, match="line 2, column 1: '#N/A' is not a finite number"):
        read_examples((folder / "na_first.csv").read_bytes(), "na_first.csv", network)


@pytest.mark.parametrize(
    ("text", "labels", "remark"),
    [
        (f"sex,a,b,c,Outcome\n{LABELLED}", ("0", "1"), "Column 5 ('Outcome') is taken as the label."),
        (f"sex,a,b,c,y\n{LABELLED}", ("0", "1"), "The inputs are, in this order: sex, a, b, c."),
        (f"# sex,a,b,c,label\n{LABELLED}", ("0", "1"), "Column 5 ('label') is taken as the label."),
        (f"0,1,2,3,label\n{LABELLED}", ("0", "1"), "Column 5 ('label') is taken as the label."),
        (f"sex,a,b,c,label\nflag,kg,m,s,class no\n{LABELLED}", ("0", "1"), "Line 2 is passed over."),
        ("label\n0,1,0.5,0.25,0.75\n1,0,0.5,1,2", ("0", "1"), "Column 1 ('label') is taken as the label."),
        ("id,sex,a,b,c\n0,1,0.5,0.25,0.75\n1,0,0.5,1,2", (), "Column 1 ('id') is taken as an index."),
        ("#,sex,a,b,c\n1,1,0.5,0.25,0.75\n2,0,0.5,1,2", (), "Column 1 ('#') is taken as an index."),
        (
            "patient_id,sex,a,b,c,class\n71,1,0.5,0.25,0.75,0\n9,0,0.5,1,2,1",
            ("0", "1"),
            "Column 1 ('patient_id') is taken as an index.",
        ),
        (
            "sex,a,b,c,label,note\n1,0.5,0.25,0.75,0,checked\n0,0.5,1,2,1,new",
            ("0", "1"),
            "Column 6 ('note') is passed over, as text.",
        ),
        (f"Exported,2024\n# a comment\n#0,0,0,0\n{ROWS}", (), "Line 1 is passed over."),
        (f"0,1,2,3\n{ROWS}", (), "Line 1 is taken as a header."),
        (",0,1\n0,1,0.5\n1,0.25,0.75", (), "Its 2 rows are taken as one input, row by row."),
        ("0\n1\n0.5\n0.25\n0.75", (), "Line 1 is taken as a header."),
    ],
)
def test_what_is_assumed_is_right_and_is_said(text, labels, remark):
    examples = read(text)
    assert examples.values.tolist() == FLAGGED[: len(examples.values)]
    assert examples.labels == labels and remark in examples.remarks


def test_a_row_that_counts_up_is_an_example_below_a_header():
    assert read("a,b,c,d\n0,1,2,3\n1,1,1,1").values.tolist() == [[0, 1, 2, 3], [1, 1, 1, 1]]


def test_x_and_y_are_features():
    examples = read("y,x,kind\n0.5,1,cat\n1.5,0,dog", size=2)
    assert (examples.values.tolist(), examples.labels) == ([[0.5, 1], [1.5, 0]], ("cat", "dog"))


def test_a_first_column_that_counts_past_the_classes_is_an_index():
    examples = read("1,0.5,0.5\n2,0,1.5\n3,1,1", size=2)
    assert (examples.values.tolist(), examples.labels) == ([[0.5, 0.5], [0, 1.5], [1, 1]], ())


def test_a_black_corner_is_no_label_but_one_digit_0_could_be_either():
    pixels = ",".join(["0", *["200"] * 62, "0"])
    for text in (f"7,{pixels}\n0,{pixels}", f"{pixels},7\n{pixels},0"):
        examples = read(text, 64, 10)
        assert (examples.labels, examples.values[1, :2].tolist()) == (("7", "0"), [0, 200])
    with pytest.raises(InputError, match="could be column 1 or column 65"):
        read(f"0,{pixels}", 64, 10)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"sex,a,b,c,ill\n{LABELLED}", r"column 1 \('sex'\) or column 5 \('ill'\)\. Name the right one"),
        (LABELLED, "the label could be column 1 or column 5"),
        ("sex,a,b,c,grade\n1,.5,.2,.7,2\n0,.5,1,2,1", "could be column 1"),
        ("sex,a,b,c,ill\nf,.5,.2,.7,0\nm,.5,1,2,1", "could be column 1"),
        ("case,a,b,c,smoker\n1043,.5,.2,.7,0\n2210,.5,1,2,1", "could be column 1"),
        ("sex,a,b,c,risk\n1,.5,.2,.7,.83\n0,.5,1,2,.1", "5 values, but the network takes 4, and no column"),
        (f"class,a,b,c,target\n{LABELLED}", "Rename the other"),
        ("sex,a,b,outcome\n1,.5,.2,1", "3 values and a label, but the network takes 4"),
        (f",a,b,c\n{ROWS}", "3 values and an index, but the network takes 4"),
        ("a,b,c,d,label\n.5,1,1,1,2", r"line 2, column 5 \('label'\): '2' is no label"),
        ("a,b,c,d,label\n.5,1,1,1,cat\n.5,1,1,1,#N/A", "line 3, column 5 .*'#N/A' is no label"),
        ("a,b\n1,2\n3,4", "2 values, but the network takes 4"),
        (f"{ROWS}\n#DIV/0!,1,1,1", "line 3, column 1: '#DIV/0!'"),
        (f"#NV;1;1;1\n{ROWS.replace(',', ';')}", "line 1, column 1: '#NV'"),
        (f"####,1,1,1\n{ROWS}", "line 1, column 1: '####'"),
        (f"a,b,c,d\nNA,NA,0.3,0.7\n{ROWS}", "line 2, column 1: 'NA'"),
        (f"a,b,c,d\n,,,0.7\n{ROWS}", "line 2, column 1: ''"),
        (f"a,b,c,d\n?,0.7,,\n{ROWS}", r"line 2, column 1: '\?'"),
        (f"nan,nan,nan,nan\n{ROWS}", "line 1, column 1: 'nan'"),
        (f",0.5,0.5,0.5\n{ROWS}", "line 1, column 1: ''"),
        ("#N/A\n1\n2\n3\n4", "line 1, column 1: '#N/A'"),
    ],
)
def test_what_could_be_misread_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_short_row_that_counts_up_could_be_a_header():
    with pytest.raises(InputError, match="line 1 may be an example or may number the columns"):
        read("0,1\n0.5,0.25", size=2)
    assert read("0,1\n1,0", size=2).values.tolist() == [[0, 1], [1, 0]]
