"""An evaluation as one file, with its networks and its inputs: a .npz of arrays and a header of JSON."""

import io
import zipfile
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import InputError
from ..formats.atomic import write_atomically
from ..formats.files import MAX_FILE_BYTES, AnyPath, naming, read_bytes
from ..formats.onnx import read_onnx
from ..formats.saving import onnx_of
from ..forms.centres import read_array
from ..forms.robustness import Preparation, class_count
from ..threads import one_thread
from ..traces.archive import starts_with_member
from .data_files import Members, zip_members
from .data_set import DataSet
from .methods import Method
from .record import MOST_METHODS, Evaluation, Findings, check_alike, checked_radii

SUFFIX = ".zeval"
_HEADER = "zonoscope-evaluation.json"


class _Header(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1]
    name: str
    networks: list[str]
    radii: tuple[float, ...]
    methods: Annotated[tuple[Method, ...], Field(min_length=1, max_length=MOST_METHODS)]
    preparation: Preparation
    norm: Literal["inf", "2", "1"]
    class_names: tuple[str, ...]
    files: tuple[str, ...]
    remarks: tuple[str, ...]
    seconds: Annotated[float, Field(ge=0)]


def is_evaluation(head: bytes) -> bool:
    return starts_with_member(head, _HEADER)


def save_evaluation(evaluation: Evaluation, path: AnyPath) -> None:
    """Write it whole, with its networks and inputs, for `zonoscope open` and `load_evaluation`."""
    write_atomically(path, evaluation_bytes(evaluation))


def evaluation_bytes(evaluation: Evaluation) -> bytes:
    """Another thread may be filling it in. Facts are read before the marks that they were tried."""
    data = evaluation.data
    told = {name: getattr(data, name) for name in ("name", "preparation", "class_names", "files", "remarks")}
    told |= {name: getattr(evaluation, name) for name in ("networks", "radii", "methods", "seconds")}
    header = _Header.model_validate(told | {"format": 1, "norm": f"{data.norm:g}"})
    narrow = data.values.astype(np.float32)
    arrays: dict[str, np.ndarray] = {
        "values": narrow if (narrow == data.values).all() else data.values,
        "labels": data.labels,
    }
    for k, found in enumerate(evaluation.findings.values()):
        own = {
            name: getattr(found, name).copy()
            for name in ("screened", "fixes", "proved", "broken", "predicted")
        }
        points = [
            found.counterexamples[index] for index in np.flatnonzero(np.isfinite(own["broken"])).tolist()
        ]
        own["counterexamples"] = np.reshape(points, (len(points), found.network.size(0)))
        own["onnx"] = np.frombuffer(onnx_of(found.network), np.uint8)
        arrays |= {f"{name}_{k}": array for name, array in own.items()}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_HEADER, header.model_dump_json())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        if sum(entry.file_size for entry in archive.infolist()) > 2 * MAX_FILE_BYTES:
            raise InputError(
                "the evaluation is too large to save, at over 2 GB: take fewer inputs or networks"
            )
    return stream.getvalue()


@one_thread()
def load_evaluation(path: AnyPath) -> Evaluation:
    """A saved evaluation. Its outcomes are taken at the file's word, and nothing in it is run."""
    with naming(path):
        if not is_evaluation(data := read_bytes(path, 2 * MAX_FILE_BYTES)):
            raise InputError("this is not an evaluation that zonoscope saved")
        with zip_members(data) as members:
            return _read(members)


def _read(members: Members) -> Evaluation:
    def array(name: str, dtype: type[np.generic], *shape: int) -> Any:
        """A side of -1 may have any length."""
        if (member := members.get(PurePosixPath(f"{name}.npy"))) is None:
            raise _damaged(f"{name} is missing")
        found = read_array(member())
        sides = zip(shape, found.shape, strict=False)
        fits = found.ndim == len(shape) and all(wanted in (-1, side) for wanted, side in sides)
        if not fits or not np.can_cast(found.dtype, dtype) or np.isnan(found).any():
            raise _damaged(f"{name} has the wrong shape or type")
        return found.astype(dtype)

    try:
        header = _Header.model_validate_json(members[PurePosixPath(_HEADER)]())
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("format",):
            raise InputError("the evaluation has a newer format: upgrade zonoscope to open it") from None
        raise _damaged(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    networks = {
        name: read_onnx(array(f"onnx_{k}", np.uint8, -1).tobytes()) for k, name in enumerate(header.networks)
    }
    check_alike(networks)
    first, methods = next(iter(networks.values())), len(header.methods)
    values = array("values", np.float64, -1, first.size(0))
    count, labels = len(values), array("labels", np.int64, len(values))
    findings = {}
    for k, (name, network) in enumerate(networks.items()):
        broken = array(f"broken_{k}", np.float64, count)
        attacked = np.flatnonzero(np.isfinite(broken)).tolist()
        findings[name] = Findings(
            network,
            array(f"predicted_{k}", np.int64, count),
            array(f"screened_{k}", np.bool_, count),
            broken,
            array(f"proved_{k}", np.float64, methods, count),
            array(f"fixes_{k}", np.int32, methods, count, len(header.radii)),
            dict(
                zip(
                    attacked,
                    array(f"counterexamples_{k}", np.float64, len(attacked), first.size(0)),
                    strict=True,
                )
            ),
        )
    classes = np.concatenate([labels, *(found.predicted for found in findings.values())])
    in_range = (
        count and 0 <= classes.min() <= classes.max() < class_count(first) and np.isfinite(values).all()
    )
    if not in_range or len(header.files) not in (0, count) or checked_radii(header.radii) != header.radii:
        raise _damaged("its inputs, classes, files or radii are out of range")
    named = header.class_names, header.files, header.remarks
    data = DataSet(header.name, values, labels, header.preparation, float(header.norm), *named)
    data.form(0, 0).property(first)
    return Evaluation(data, header.radii, header.methods, findings, header.seconds)


def _damaged(cause: str) -> InputError:
    return InputError(f"the evaluation is damaged: {cause}")
