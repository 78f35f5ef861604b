"""The kinds of file that commands write: how each is named, and how it is told from any other file."""

import re
from collections.abc import Callable
from enum import Enum
from pathlib import Path

_HEAD_BYTES = 1 << 16
_PDF_BYTES = 1 << 22
"""A PDF has its metadata at the end."""
_VERDICT = re.compile(rb"\s*(?:unsat|sat|unknown|timeout|holds|violated|error)[ \t]*(?:[\r\n]|\Z)")
"""With the words that other verifiers of VNN-COMP write to the same file."""
_RECORD = re.compile(rb"[0-9a-f]{16} \[|[0-9a-f]{1,16} ?\Z")
"""A kill may have cut its first line short."""
_REPORT = re.compile(rb"<!doctype html>[^\n]*?<title>[^<]* zonoscope report</title>", re.IGNORECASE)
_FORMATS = """
    .zono .zcert .zeval .aptp .nc .cdf .csv .html .htm .txt
    .onnx .nnet .vnnlib .data .pt .pth .pt2 .ckpt .safetensors .pkl .pickle .joblib .h5 .hdf5 .keras .pb
    .tflite .npy .npz .mat .parquet .feather .zarr .sqlite .db .tsv .xls .xlsx .ods
    .json .jsonl .xml .yaml .yml .toml .py .ipynb .js
    .svg .png .jpg .jpeg .gif .bmp .tif .tiff .webp .eps .ps .mp4 .dot
    .pdf .md .rst .tex .rtf .doc .docx .odt .ppt .pptx
    .zip .gz .tgz .tar .bz2 .xz .zst .7z
"""
"""The suffixes that promise a format. Any other, or none, may name any output."""


class Output(Enum):
    """What it is called, its format, and its suffixes, of which the first is the usual one."""

    TRACE = "a trace", "zonoscope's own format", (".zono", ".zip")
    CERTIFICATE = "a certificate", "gzipped lines of JSON", (".zcert", ".gz")
    VERDICT = "a verdict", "plain text", (".txt",)
    TABLE = "a table of results", "CSV", (".csv", ".txt")
    RECORD = "the record of a batch", "lines of JSON", (".resume",)
    REPORT = "a report", "HTML", (".html", ".htm")
    TILING = "a Tiler result", "NetCDF", (".nc", ".cdf")
    STATES = "a set of worst states", "numpy's .npz", (".npz",)
    EVALUATION = "an evaluation", "zonoscope's own format", (".zeval", ".npz", ".zip")
    COUNTS = "the counts of an evaluation", "JSON", (".json",)
    SUMMARY = "a summary", "CSV", (".csv",)
    LATEX = "a LaTeX table", "LaTeX", (".tex",)
    FIGURE = "a figure", "SVG, PDF or PNG", (".svg", ".pdf", ".png")

    def __init__(self, noun: str, format: str, suffixes: tuple[str, ...]) -> None:
        self.noun, self.format, self.suffixes = noun, format, suffixes

    @staticmethod
    def named(path: Path, *kinds: "Output") -> "Output":
        """The one whose suffix the name has, or else the first."""
        return next((kind for kind in kinds if path.suffix.lower() in kind.suffixes), kinds[0])

    def misnaming(self, path: Path) -> str | None:
        """Why the name will not do, if it promises another format."""
        if (suffix := path.suffix.lower()) in self.suffixes or suffix not in _FORMATS.split():
            return None
        return (
            f"{self.noun} is written in {self.format}, not as {suffix}: name it {path.stem}{self.suffixes[0]}"
        )

    def clash(self, path: Path, unless_unknown: bool = False) -> str | None:
        """Why an ordinary file must not be replaced, if it holds something of another kind.

        With `unless_unknown`, a file of no known kind may be replaced.
        """
        from ...engine.formats.files import read_head
        from ...engine.formats.recognition import Kind, recognise

        head = read_head(path, _PDF_BYTES if self is Output.FIGURE else _HEAD_BYTES)
        if not head or self._is_start(head):
            return None
        kind = recognise(head)
        found = next((other.noun for other in Output if other._is_start(head)), None)
        if found is None and kind is not Kind.UNKNOWN:
            found = re.split(r"[,.:] ", kind.value)[0]
        if found is None and unless_unknown:
            return None
        what = f"{found}, which is" if found else "a file that is"
        return f"this would overwrite {what} not {self.noun}. Name another file, or delete this one first"

    def _is_start(self, head: bytes) -> bool:
        from ...engine.certificates.files import is_certificate
        from ...engine.evaluation.storage import is_evaluation
        from ...engine.formats.result_rows import is_result_table
        from ...engine.tiler.storage import is_tiling
        from ...engine.traces import is_trace

        tests: dict[Output, Callable[[bytes], object]] = {
            Output.TRACE: is_trace,
            Output.CERTIFICATE: is_certificate,
            Output.VERDICT: _VERDICT.match,
            Output.TABLE: is_result_table,
            Output.RECORD: _RECORD.match,
            Output.REPORT: _REPORT.match,
            Output.TILING: is_tiling,
            Output.STATES: re.compile(rb"PK\x03\x04.{26}states\.npy.*?inputs\.npy", re.DOTALL).match,
            Output.EVALUATION: is_evaluation,
            Output.COUNTS: re.compile(rb'{"inputs": \d+, "correct"').match,
            Output.SUMMARY: re.compile(rb"method,rows,unsat,|network,method,radius,").match,
            Output.LATEX: re.compile(rb"% Written by zonoscope").match,
            Output.FIGURE: re.compile(rb"zonoscope figure").search,
        }
        return bool(tests[self](head))
