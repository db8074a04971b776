import openpyxl
import pytest

import mlsopt
from mlsopt import Counts, InputError, read_estimate, write_estimate
from mlsopt.io import saved

LABELS = ["=1+1", "'=x", "@SUM(A1)", "-ing", "--", "''", "007", 'a,"b"', "t\tab", "é中", "a\nb"]
FIT = mlsopt.estimate(dict(zip(LABELS, range(11), strict=True)), alphabet_size=4**40)
ENDINGS = ["tsv", "csv", "json", "xlsx", "tsv.gz"]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("fit", [FIT, mlsopt.estimate(Counts.from_histogram({1: 9, 4: 1}))])
def test_a_saved_estimate_comes_back_bit_for_bit(fit, ending, tmp_path):
    write_estimate(fit, path := tmp_path / f"fit.{ending}")
    assert read_estimate(path).columns() == fit.columns()
    assert mlsopt.estimate(fit.counts, reference=mlsopt.read_reference(path)).divergence < 1e-12


def test_a_spreadsheet_runs_no_label(tmp_path):
    write_estimate(FIT, tmp_path / "fit.csv")
    assert not any(line[0] in "=@+" for line in (tmp_path / "fit.csv").read_text().splitlines())
    write_estimate(FIT, tmp_path / "fit.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "fit.xlsx").active["A"][1:-1]
    assert [(cell.value, cell.data_type) for cell in cells] == [(label, "s") for label in LABELS]


def test_a_failed_write_leaves_the_old_file(file, monkeypatch):
    def fail(_fit, out, _kind):
        out.write(b"half")
        raise OSError("disk full")

    monkeypatch.setattr(saved, "dump", fail)
    with pytest.raises(InputError, match="disk full"):
        write_estimate(FIT, path := file("old"))
    assert [(each, each.read_text()) for each in path.parent.iterdir()] == [(path, "old")]


def test_a_cut_file_is_refused(file):
    with pytest.raises(InputError, match="rows are missing"):
        read_estimate(file("symbol\tcount\tprobability\tmultiplicity\na\t3\t0.6\t1\n"))


@pytest.mark.parametrize(
    "content",
    [
        "symbol\tcount\tprobability\tmultiplicity\n'=a\t3\t0.5\t1\n\t0\t0.25\t2\n",
        "Fit\r\nCount;Symbol;Probability;Multiplicity;\r\n0;;0,25;2;\r\n3.0;'=a;0,5;1;\r\n",
        '{"mlsopt": 1, "method": "mls", "symbol": ["=a", ""], "count": [3, 0],'
        ' "probability": [0.5, 0.25], "multiplicity": [1, 2]}',
    ],
)
def test_format_version_1_opens(content, file):
    fit = read_estimate(file(content))
    assert (dict(fit), fit.p_unlisted, fit.alphabet_size) == ({"=a": 0.5}, 0.25, 3)
