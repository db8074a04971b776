from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))


def kinds_of_output(notebook):
    """For each code cell: whether it shows anything, and whether that includes a picture."""
    outputs = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    return [(bool(o), any("image/png" in each.get("data", {}) for each in o)) for o in outputs]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_runs_from_a_clean_kernel_as_committed(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    committed = kinds_of_output(notebook)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert kinds_of_output(notebook) == committed
    assert any(shows for shows, _ in committed)
