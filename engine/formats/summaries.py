"""A small table of results as aligned text, as CSV and as LaTeX. Its cells stay text in each."""

import csv
import io
from collections.abc import Sequence
from typing import NamedTuple

from .results import as_text

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
        **{"±": r"$\pm$", "×": r"$\times$", "β": r"$\beta$", "–": "--"},
    }
)


class Summary(NamedTuple):
    """The first `words` columns are names, and the others are figures."""

    caption: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1

    def text(self) -> str:
        lines = [list(map(_printable, line)) for line in (self.head, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = (
            "  ".join(
                (cell.ljust if k < self.words else cell.rjust)(widths[k]) for k, cell in enumerate(line)
            )
            for line in lines
        )
        return "\n".join([f"{_printable(self.caption)}:", *aligned])

    def csv(self) -> str:
        stream = io.StringIO()
        csv.writer(stream).writerows(map(as_text, line) for line in (self.head, *self.rows))
        return stream.getvalue()

    def latex(self) -> str:
        """A `table` that needs the package booktabs."""

        def line(cells: Sequence[str]) -> str:
            return "    " + " & ".join(_printable(cell).translate(_LATEX) for cell in cells) + r" \\"

        columns = "l" * self.words + "r" * (len(self.head) - self.words)
        lines = [
            *(
                r"% Written by zonoscope. It needs \usepackage{booktabs}.",
                r"\begin{table}",
                r"  \centering\small",
            ),
            rf"  \caption{{{_printable(self.caption).translate(_LATEX)}.}}",
            rf"  \begin{{tabular}}{{{columns}}}",
            *(r"    \toprule", line(self.head), r"    \midrule", *map(line, self.rows), r"    \bottomrule"),
            *(r"  \end{tabular}", r"\end{table}"),
        ]
        return "\n".join(lines) + "\n"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
