"""A classroom refuses what is too large before the memory is spent."""

import gzip
import io
import struct
import tracemalloc
import zipfile

import numpy as np
import onnx
import pytest
import xarray

from tests.onnx_models import build, model
from tests.random_problems import worked_example
from zonoscope.app.quotas.limits import MEGABYTE, Limits
from zonoscope.app.quotas.turns import FairScheduler, Share, acting_for
from zonoscope.app.session.vetting import vetted
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import load_network, load_problem
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.tiler.storage import load_tiling
from zonoscope.engine.traces import load_trace, trace_bytes

WIDE = model("y = Relu(x)", x=(1, 16_000_000))


def many_layers():
    return model(
        ";".join(f"x{k + 1} = Relu(x{k or ''})" for k in range(60)) + "; y = Relu(x60)", x=(1, 200_000)
    )


def one_side_file_many_times():
    network = build("y = Relu(x)")
    for k in range(200):
        tensor = network.graph.initializer.add(name=f"w{k}", data_type=onnx.TensorProto.FLOAT, dims=[1])
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="side")
    return network.SerializeToString()


def inside_a_trace():
    old, stream = zipfile.ZipFile(io.BytesIO(trace_bytes(ProofTree(worked_example())))), io.BytesIO()
    with zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            new.writestr(name, WIDE if name == "network.onnx" else old.read(name))
    return stream.getvalue()


def overlapping_variables():
    """A netCDF file in which 300 variables claim the same megabyte."""

    def header(begin):
        sizes = struct.pack(">4sIIII4sI8xII", b"CDF\x01", 0, 10, 1, 1, b"n", MEGABYTE, 11, 300)
        names = (f"v{k:03}".encode("ascii") for k in range(300))
        return sizes + b"".join(struct.pack(">I4sII8xIII", 4, it, 1, 0, 1, MEGABYTE, begin) for it in names)

    return header(len(header(0))) + bytes(MEGABYTE)


def many_conditions(file):
    network = file.with_name("wide.onnx")
    network.write_bytes(model("y = Expand(x, n)", x=(1, 1), n=np.array([1, 200_000])))
    return load_problem(network, file)


CONDITIONS = (
    "(declare-network f (declare-input X float32 [1]) (declare-output Y float32 [200000]))"
    f"(assert (<= 0 X[0] 1))(assert (or {' '.join(f'(<= Y[{k}] 0)' for k in range(200))}))"
)
CASES = {
    "a wide input": (load_network, lambda: WIDE, "classroom server takes"),
    "gzipped": (load_network, lambda: gzip.compress(WIDE), "classroom server takes"),
    "many layers": (load_network, many_layers, "over 250,000 values in its layers"),
    "a computed constant": (
        load_network,
        lambda: model("c = ConstantOfShape(n); w = Add(c, c); y = MatMul(x, w)", n=np.array([4, 4_000_000])),
        "over 5,000,000 elements",
    ),
    "empty nodes": (load_network, lambda: b"\x08\x07" + b"\x3a\x02\x0a\x00" * 500_000, "over 20,000 fields"),
    "a side file": (load_network, one_side_file_many_times, "bytes with its side files"),
    "inside a trace": (load_trace, inside_a_trace, "classroom server takes"),
    "a property": (many_conditions, CONDITIONS.encode, "the property has over 5,000,000 numbers"),
    "a result": (load_tiling, overlapping_variables, "damaged"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_small_file_is_refused_before_it_takes_much_memory(tmp_path, case):
    read, make, words = CASES[case]
    (file := tmp_path / "upload").write_bytes(make())
    (tmp_path / "side").write_bytes(bytes(MEGABYTE))
    assert xarray.backends.list_engines()  # Its imports are not measured.
    tracemalloc.start()
    try:
        with (
            acting_for(Share(FairScheduler(), Limits(fields=20_000))),
            pytest.raises(InputError, match=words),
        ):
            vetted(lambda: read(file))
        assert tracemalloc.get_traced_memory()[1] < 40 * MEGABYTE
    finally:
        tracemalloc.stop()


def test_a_network_at_the_limits_is_taken_and_nobody_else_is_limited(tmp_path):
    file, weights = tmp_path / "a.onnx", np.ones((20, 50), np.float32)
    file.write_bytes(model("z = MatMul(x, w); y = Add(z, b)", x=(1, 20), w=weights, b=weights[0]))
    with acting_for(Share(FairScheduler(), Limits(values=70, numbers=1000))):
        assert vetted(lambda: load_network(file)).size(1) == 50
    with acting_for(Share(FairScheduler(), Limits(values=1))), pytest.raises(InputError, match="values"):
        vetted(lambda: load_network(file))
    assert load_network(file).size(1) == 50
