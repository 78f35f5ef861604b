"""Lists of instances as people save them."""

import pytest

from tests.shared_data import shared
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.instances import read_instances


@pytest.fixture
def read(tmp_path):
    """Reads a list that lies beside nets/a.onnx, nets/b.onnx.gz and p.vnnlib."""
    (tmp_path / "nets").mkdir()
    for name in ("nets/a.onnx", "nets/b.onnx.gz", "p.vnnlib"):
        (tmp_path / name).touch()

    def read(text):
        (tmp_path / "list.csv").write_text(text, encoding="utf-8", newline="")
        return read_instances(tmp_path / "list.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "nets/a.onnx,p.vnnlib,1.5\nnets/b.onnx,p.vnnlib,60\n",
        "\ufeffnetwork,property,timeout\r\n\r\nnets/a.onnx, p.vnnlib ,1.5\r\n,,\r\nnets/b.onnx,p.vnnlib,60",
        "nets\\a.onnx;p.vnnlib;1,5\n.\\nets\\b.onnx;p.vnnlib;60\n",
        '"nets/a.onnx"\t"p.vnnlib"\t"1,5"\nnets/b.onnx.gz\tp.vnnlib\t60\tnote\n',
        "Runs of May\n\nTime limit,VNN-LIB,ONNX\n1.5,p.vnnlib,nets/a.onnx\n60,p.vnnlib,nets/b.onnx\n",
        "id,model,spec,seconds\n1,nets/a.onnx,p.vnnlib,1.5\n2,nets/b.onnx,p.vnnlib,60\n",
        "ACASXu\nnets/a.onnx,p.vnnlib,1.5\nnets/b.onnx,p.vnnlib,60\n",
        "Runs of May, 2024, 3,\nExported,2024-05-01\nnets/a.onnx,p.vnnlib,1.5\nnets/b.onnx,p.vnnlib,60\n",
        "Instances for a.onnx\nnets/a.onnx,p.vnnlib,1.5\nnets/b.onnx,p.vnnlib,60\nTotal,,61.5\n",
        "Runs of May, again\nnets/a.onnx p.vnnlib 1.5\nnets/b.onnx p.vnnlib 60\n",
        "net,spec,limit\n-,-,s\nnets/a.onnx,p.vnnlib,1.5\nnet,spec,limit\nnets/b.onnx,p.vnnlib,60\n",
        "#nets/c.onnx,p.vnnlib,9\nnets/a.onnx,p.vnnlib,1.5\nnets/b.onnx,p.vnnlib,60\n",
        "Datei;Eigenschaft;Zeit\nnets/a.onnx;p.vnnlib;1,5\nnets/b.onnx;p.vnnlib;60\n",
    ],
)
def test_the_same_instances_however_they_are_saved(read, tmp_path, text):
    assert [(i.network_path, i.property_path, i.timeout, i.fault) for i in read(text)] == [
        (tmp_path / "nets/a.onnx", tmp_path / "p.vnnlib", 1.5, None),
        (tmp_path / "nets/b.onnx.gz", tmp_path / "p.vnnlib", 60, None),
    ]


def test_names_stay_as_given_and_the_limit_is_optional(read, tmp_path):
    (instance,) = read(f"nets\\b.onnx,{tmp_path / 'p.vnnlib'}")
    assert (instance.network, instance.property) == ("nets\\b.onnx", str(tmp_path / "p.vnnlib"))
    assert (instance.timeout, instance.fault) == (None, None)


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("nets/a.onnx", "no property"),
        ("#N/A,p.vnnlib,5", "network file not found: #N/A"),
        ("my nets/c.onnx,my p.vnnlib", "network file not found"),
        (",p.vnnlib,5", "no network"),
        ("nets/c.onnx,p.vnnlib,5", "network file not found: nets/c.onnx"),
        ("network,property,5", "network file not found"),
        (f"nets/a.onnx,{'p' * 5000},5", "property file not found"),
        ("nets/a.onnx,p.vnnlib,soon", "time limit"),
        ("nets/a.onnx,p.vnnlib,-1", "time limit"),
    ],
    ids=range(9),
)
def test_a_bad_row_has_a_fault_and_the_rest_go_on(read, row, fault):
    bad, good = read(f"{row}\nnets/a.onnx,p.vnnlib,5\n")
    assert bad.fault.startswith("line 1")
    assert fault in bad.fault
    assert (good.timeout, good.fault) == (5, None)


def test_only_what_is_above_the_instances_is_a_title(read):
    good, bad = read("First try; slow\nnets/a.onnx,p.vnnlib,5\ngarbage\n")
    assert (good.fault, bad.fault) == (None, "line 3: network file not found: garbage")


@pytest.mark.parametrize("text", ["", ",,\n", "network,property,timeout\n"])
def test_a_list_without_rows_is_refused(read, text):
    with pytest.raises(InputError, match=r"list\.csv: .*(empty|no instances)"):
        read(text)


def test_the_competitions_lists():
    paths = sorted(shared("vnncomp2021").glob("*/instances.csv"))
    assert paths
    for path in paths:
        instances = read_instances(path)
        assert len(instances) == len(path.read_text(encoding="utf-8").split())
        assert all(instance.fault is None and instance.timeout > 0 for instance in instances)
