"""What the speed study times: each public feature at three sizes, beside a peer if there is one."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import entropy

import mlsopt
from mlsopt._util.arrays import Floats, Ints
from mlsopt.methods import METHODS
from mlsopt.studies.harness.problems import draw, word_law
from mlsopt.studies.speed.timing import Job, command, python


class Workload(NamedTuple):
    name: str
    job: Job
    peer: str = ""
    peer_job: Job | None = None
    errors: Callable[[], dict[str, float]] | None = None  # of the job's answer, and of its peer's


@dataclass(frozen=True)
class Inputs:
    """Made-up data of a given size, as arrays and as files."""

    folder: Path
    seed: int

    def counts(self, k: int, total: float | None = None) -> Ints:
        return draw(word_law(k), total or 10 * k, np.random.default_rng([self.seed, k]))

    def reference(self, k: int) -> Floats:
        """All distinct, and right to within a factor of about e."""
        return word_law(k) * np.random.default_rng([self.seed, k, 1]).lognormal(0, 1, k)

    def table(self, samples: int) -> Ints:
        """A row for each sample of 200 tokens over 100 symbols."""
        law = word_law(100)
        return np.random.default_rng(self.seed).multinomial(200, law / law.sum(), samples)

    def sites(self, samples: int) -> pd.DataFrame:
        """The same table, with names."""
        named = pd.DataFrame(self.table(samples)).rename(
            index="site{}".format, columns="s{}".format
        )
        return named.rename_axis("site")

    def sentences(self, tokens: int) -> list[list[str]]:
        """Zipf words, half of which follow from the word before, so that n-grams repeat."""
        rng, law = np.random.default_rng([self.seed, tokens]), word_law(int(50 * tokens**0.5))
        ids = rng.choice(law.size, tokens, p=law / law.sum())
        ids[1::2] = np.where(rng.random(tokens // 2) < 0.5, ids[:-1:2] + 1, ids[1::2])
        words = np.array([f"w{i}" for i in range(law.size + 1)], dtype=object)[ids].tolist()
        return [words[start : start + 20] for start in range(0, tokens, 20)]

    def write(self, name: str, lines: Iterator[str]) -> Path:
        (path := self.folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path


def nltk_good_turing(counter: Counter[str], k: int) -> Job | None:
    """NLTK, asked only once for each distinct count."""
    if not find_spec("nltk"):
        return None
    from nltk import FreqDist, SimpleGoodTuringProbDist

    one_each = list({count: word for word, count in counter.items()}.values())
    return lambda: list(map(SimpleGoodTuringProbDist(FreqDist(counter), bins=k).prob, one_each))


def library(inputs: Inputs, k: int) -> Iterator[Workload]:
    """Calls on k symbols and 10 k tokens."""
    n, q = inputs.counts(k), inputs.reference(k)
    fit: Callable[..., Any] = partial(mlsopt.estimate, n)
    yield Workload("mls", fit)
    exact = partial(fit, reference=q, solver="exact")
    yield Workload("mls, exact, distinct reference", exact, "np.sort", partial(np.sort, q))
    for method in METHODS:
        yield Workload(method, partial(fit, method))
    yield Workload("empirical-bayes with a reference", partial(fit, "empirical-bayes", reference=q))
    counter = Counter({f"w{i}": count for i, count in enumerate(n.tolist()) if count})
    from_counter = partial(mlsopt.estimate, counter, "good-turing", alphabet_size=k + 1)
    yield Workload(
        "mls from a Counter, open", partial(mlsopt.estimate, counter, alphabet_size="open")
    )
    nltk = nltk_good_turing(counter, k + 1)
    yield Workload("good-turing from a Counter", from_counter, "NLTK", nltk)

    mls, estimate, truth = mlsopt.MaximumLikelihoodSet(n), fit("additive"), q / q.sum()
    yield Workload("empirical-bayes and its interval", lambda: fit("empirical-bayes").interval())
    yield Workload("diversity, the usual answers", lambda: mlsopt.diversity(n).answers())
    yield Workload("diversity, a shape-free bound", lambda: mlsopt.diversity(n).bounds.unseen_mass)
    yield Workload("code_length", partial(mlsopt.metrics.code_length, estimate, n))
    yield Workload("bounds", mls.bounds)
    yield Workload("range", partial(mls.range, q))
    yield Workload("contains", partial(mls.contains, truth))
    scipy = "scipy.stats.entropy", partial(entropy, truth, estimate.p)
    yield Workload("kl", partial(mlsopt.metrics.kl, truth, estimate), *scipy)

    table = inputs.table(k // 100)
    yield Workload("estimate_many, 100 symbols a sample", partial(mlsopt.estimate_many, table))
    borrowing = partial(
        mlsopt.estimate_many, n.reshape(-1, 10).T, "empirical-bayes", reference="others"
    )
    yield Workload("estimate_many, ten samples with one prior", borrowing)


def files(inputs: Inputs, k: int) -> Iterator[Workload]:
    """A word list of k rows, and a text of 10 k tokens."""

    n = inputs.counts(k)
    listing = inputs.write("list.csv", (f"w{i},{count}" for i, count in enumerate(n.tolist())))
    text = inputs.write("text.txt", map(" ".join, inputs.sentences(10 * k)))
    fit, saved = mlsopt.estimate(mlsopt.read_counts(listing)), inputs.folder / "fit.tsv"
    read_csv = partial(pd.read_csv, listing, header=None, index_col=0, na_filter=False)
    yield Workload("read_counts", partial(mlsopt.read_counts, listing), "pandas.read_csv", read_csv)
    to_csv = partial(fit.to_frame().to_csv, saved, sep="\t", index=False)
    write = partial(mlsopt.write_estimate, fit, saved)
    yield Workload("write_estimate", write, "DataFrame.to_csv", to_csv)
    read_saved = partial(pd.read_csv, saved, sep="\t", index_col=0, na_filter=False)
    yield Workload(
        "read_estimate", partial(mlsopt.read_estimate, saved), "pandas.read_csv", read_saved
    )
    yield Workload("mlsopt estimate LIST", command("estimate", listing))
    bayes = command("estimate", listing, "--method", "empirical-bayes")
    yield Workload("mlsopt estimate LIST, with intervals", bayes)
    yield Workload("mlsopt diversity LIST", command("diversity", listing))
    script = (
        f"import nltk; words = nltk.FreqDist(open({str(text)!r}).read().split());"
        "fit = nltk.SimpleGoodTuringProbDist(words);"
        "p = {n: fit.prob(w) for n, w in {n: w for w, n in words.items()}.items()};"
        "print(chr(10).join(f'{w} {n} {p[n]}' for w, n in words.items()))"
    )
    peer = python(script) if find_spec("nltk") else None
    from_text = command("estimate", text, "--format", "text", "--method", "good-turing")
    yield Workload("mlsopt estimate TEXT, good-turing", from_text, "NLTK", peer)
    yield Workload("mlsopt compare LIST", command("compare", listing))


def tables(inputs: Inputs, cells: int) -> Iterator[Workload]:
    """100 symbols and ever more samples, laid out in each way."""
    table = inputs.sites(cells // 100)
    long = table.melt(var_name="species", value_name="count", ignore_index=False)
    forms = {
        "many rows": (table, "rows"),
        "many columns": (table.T, "columns"),
        "long": (long[long["count"] > 0], "rows"),
    }
    for name, (form, by) in forms.items():
        form.to_csv(path := inputs.folder / f"{name}.csv")
        peer = partial(pd.read_csv, path, index_col=0) if form.shape[1] <= 10**4 else None
        yield Workload(
            f"read_samples, {name}", partial(mlsopt.read_samples, path, by), "pandas.read_csv", peer
        )
    yield Workload(
        "mlsopt estimate --samples",
        command("estimate", inputs.folder / "many rows.csv", "--samples", "rows"),
    )


def fitted_tables(inputs: Inputs, samples: int) -> Iterator[Workload]:
    """Samples of 200 tokens over 100 symbols, each of which needs a prior to be fitted."""
    table = inputs.sites(samples)
    table.to_csv(path := inputs.folder / "sites.csv")
    yield Workload("diversity of each sample", lambda: mlsopt.diversity(table).to_frame())
    yield Workload("mlsopt diversity --samples", command("diversity", path, "--samples", "rows"))
    flags = "--samples", "rows", "--method", "empirical-bayes", "--reference", "others"
    yield Workload("mlsopt estimate --reference others", command("estimate", path, *flags))
