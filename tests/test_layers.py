import re
from pathlib import Path

LAYERS = [
    *(
        "errors",
        "progress",
        "threads",
        "arrays",
        "runs",
        "spectrum",
        "counts",
        "result",
        "metrics",
        "references",
        "mixture",
    ),
    *(
        "baselines",
        "bayes",
        "methods",
        "mls",
        "api",
        "batch",
        "io",
        "ngram",
        "plot",
        "studies",
        "cli",
    ),
]
PACKAGE = Path(__file__).parents[1] / "mlsopt"


def test_imports_run_one_way():
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*__.py")):
        own, source = (
            path.relative_to(PACKAGE).parts[0].removesuffix(".py"),
            path.read_text("utf-8"),
        )
        dotted = re.findall(r"from mlsopt\.(\w+)", source)
        plain = re.findall(r"\w+", " ".join(re.findall(r"(?m)^ *from mlsopt import (.*)", source)))
        for used in dotted + plain:
            assert LAYERS.index(used) <= LAYERS.index(own), f"{path.name} imports {used}"
