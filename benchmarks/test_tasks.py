"""The other heads on test splits, several heads at once, and a large report."""

import time
from collections import defaultdict

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import f1_score

import valent
from models.recipes.corpora import MODEL_LABELLED
from test_bulk import VALENT, run


def column(rows, name="text"):
    return [row[name] for row in rows]


@pytest.mark.parametrize("name", ["mams_term", "semeval2014_restaurant", "semeval2014_laptop"])
def test_aspects(records, note, name):
    """The files hold only sentences with a term, so a term found in any other goes uncounted."""
    model, everything = valent.load("aspect"), records(f"{name}/test")
    rows = [row for row in everything if row["label"] != "conflict"]
    accuracy = valent.evaluate(
        model, column(rows), column(rows, "label"), column(rows, "aspect")
    ).accuracy
    texts = list(dict.fromkeys(column(everything)))
    found = model.score(texts)
    spans = set(
        zip(
            (texts[row] for row in found.row), found.start.tolist(), found.end.tolist(), strict=True
        )
    )
    wanted = {(row["text"], row["start"], row["end"]) for row in everything}
    note(
        f"{name}: accuracy {100 * accuracy:.1f}, span F1 "
        f"{200 * len(spans & wanted) / (len(spans) + len(wanted)):.1f}"
    )
    assert accuracy > 0.5


def test_stance(records, note):
    groups = defaultdict(list)
    for row in records("tweeteval_stance/test"):
        groups["all"].append(row), groups[row["target"]].append(row)
    for line in (MODEL_LABELLED / "stance/unseen_targets.tsv").read_text("utf-8").splitlines():
        row = dict(zip(("label", "target", "text"), line.split("\t"), strict=True))
        groups["targets left out of training"].append(row)
    for title, rows in groups.items():
        found = valent.evaluate(
            valent.load("stance"), column(rows), column(rows, "label"), column(rows, "target")
        )
        note(
            f"stance, {title}: "
            f"{50 * (found.per_class['favor'].f1 + found.per_class['against'].f1):.1f}"
        )
        assert found.rows == len(rows)


def test_emotions_and_subjectivity(records, note):
    posts, films = records("goemotions/test"), records("subj/test")
    single = [post for post in posts if len(post["ekman"]) == 1]
    called = valent.load("emotion").score(column(single)).label.astype(str)
    figures = {
        "Ekman": f1_score([post["ekman"][0] for post in single], called, average="macro"),
        "28 classes": valent.evaluate(
            valent.load("emotion-fine"), column(posts), column(posts, "labels")
        ).macro_f1,
        "subjectivity": valent.evaluate(
            valent.load("subjectivity"), column(films), column(films, "label")
        ).accuracy,
    }
    note(", ".join(f"{name} {100 * value:.1f}" for name, value in figures.items()))
    assert min(figures.values()) > 0.3


@pytest.mark.parametrize(
    ("name", "fields"),
    [("emobank", ("score", "arousal", "dominance")), ("semeval2018_vreg", ("score",))],
)
def test_dimensions(records, note, name, fields):
    rows = records(f"{name}/test")
    values = valent.load("vad").score(column(rows)).values
    found = [np.corrcoef(values[:, i], column(rows, field))[0, 1] for i, field in enumerate(fields)]
    note(f"vad on {name}: {np.round(found, 3)}")
    assert found[0] > 0.5


def test_three_heads(corpus, in_turns, note):
    texts = corpus("tweets", 500)
    three, one = (valent.load(name) for name in ("transformer,emotion,subjectivity", "transformer"))
    ratio = in_turns(lambda: three.score(texts), lambda: one.score(texts), 25)
    note(f"three heads take {ratio:.2f} times as long as one")
    assert ratio < 3


def test_a_report_on_five_million_scored_rows(corpus, note, tmp_path):
    """Each row joins halves of two tweets, so that most rows are no copies."""
    texts = corpus("tweets", 12_000)
    halves = pa.table(
        {
            "i": range(len(texts)),
            "a": [t[: len(t) // 2] for t in texts],
            "b": [t[len(t) // 2 :] for t in texts],
        }
    )
    engine = duckdb.connect()
    engine.register("halves", halves)
    engine.execute(
        f"""COPY (SELECT x.a || y.b AS text, TIMESTAMP '2023-01-01' + to_seconds(n * 12) AS time,
            'shop ' || n % 40 AS shop, (hash(n) % 2000 / 1000 - 1)::FLOAT AS sentiment_score
        FROM range(5000000) t(n) JOIN halves x ON x.i = hash(n + 1) % {len(texts)}
        JOIN halves y ON y.i = hash(-n) % {len(texts)}) TO '{tmp_path}/in.csv'"""
    )
    started, page = time.perf_counter(), tmp_path / "report.html"
    kilobytes = int(
        run(VALENT, "report", tmp_path / "in.csv", "--time", "time", "--by", "shop", "-o", page)
    )
    note(
        f"report: {time.perf_counter() - started:.0f} s, {kilobytes // 1024} MB, page "
        f"{page.stat().st_size // 1024} KB"
    )
    assert "5,000,000" in page.read_text()
