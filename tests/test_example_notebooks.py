from pathlib import Path

import nbformat
from nbclient import NotebookClient

BOOKS = sorted((Path(__file__).parents[1] / "examples").glob("*.ipynb"))


def test_each_runs_and_draws_a_chart(tmp_path, monkeypatch):
    """They share a kernel, as its imports take longer than they do."""
    for name in ("JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "ZONOSCOPE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    books = [nbformat.read(path, 4).cells for path in BOOKS]
    cells = [cell for book in books for cell in (nbformat.v4.new_code_cell("%reset -f"), *book)]
    for number, cell in enumerate(cells):
        cell.id = str(number)
    joined = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(joined, timeout=300, resources={"metadata": {"path": str(tmp_path)}}).execute()
    charted = [cell.source for cell in joined.cells if "holoviews_exec" in str(cell.get("outputs"))]
    assert sum("charts." in source for source in charted) == len(BOOKS) == 3
