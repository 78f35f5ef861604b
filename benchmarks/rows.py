"""Rows of results: the published ones, and those that a long benchmark saves so that it can resume."""

import csv
import json
from pathlib import Path

RESULTS = Path(__file__).parent / "results"


def published(folder: Path) -> dict[tuple[str, str], str]:
    """The verdicts in a folder's `expected.csv`, by network and property."""
    with (folder / "expected.csv").open(encoding="utf-8", newline="") as file:
        return {(line["network"], line["property"]): line["verdict"] for line in csv.DictReader(file)}


class Rows:
    """JSON objects, one to a line, each known by the values of its `key` fields. A later one wins."""

    def __init__(self, path: Path, key: tuple[str, ...], fresh: bool = False) -> None:
        self._path, self._key = path, key
        path.parent.mkdir(exist_ok=True)
        text = self._path.read_text(encoding="utf-8") if self._path.exists() and not fresh else ""
        whole = text[: text.rfind("\n") + 1]  # The last line may have been cut short.
        if whole != text or fresh:
            self._path.write_text(whole, encoding="utf-8")
        self._rows = {self._key_of(row): row for row in map(json.loads, whole.splitlines())}

    def get(self, *key: object) -> dict | None:
        return self._rows.get(key)

    def add(self, row: dict) -> dict:
        self._rows[self._key_of(row)] = row
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        return row

    def _key_of(self, row: dict) -> tuple:
        return tuple(row[name] for name in self._key)
