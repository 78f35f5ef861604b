"""The saved rows of a long benchmark. Each is written as it finishes, so that the same command resumes."""

import json
from pathlib import Path

RESULTS = Path(__file__).parent / "results"


class Rows:
    """JSON objects, one to a line, each known by the values of its `key` fields. A later one wins."""

    def __init__(self, name: str, key: tuple[str, ...], fresh: bool = False) -> None:
        self._path, self._key = RESULTS / f"{name}.jsonl", key
        RESULTS.mkdir(exist_ok=True)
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
