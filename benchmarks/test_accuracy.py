"""The bundled models on test splits, and their speed beside the peers."""

import json
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import f1_score, recall_score

import valent
from models.recipes.corpora import LEFT_OUT, Corpora
from valent.bench import peers
from valent.labels import POLARITY

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SUITE = ["tweets", "sst", "goemotions", "dynasent_r1", "dynasent_r2"]
load = cache(valent.load)


def labelled(corpora, name):
    rows = corpora.graded(name, "test")
    return [row.text for row in rows], np.array([row.label for row in rows])


def verdicts(system, texts):
    """Class numbers and signed scores."""
    if system != "VADER":
        results = load(system).score(texts)
        return results.codes, results.score
    scores = np.array([each["compound"] for each in peers.vader()(texts)])
    return (scores > -0.05).astype(int) + (scores >= 0.05), scores


def passes(system, case):
    other = case.get("same_as") or case.get("stronger_than") or ""
    (label, other_label), (score, other_score) = verdicts(system, [case["text"], other])
    if "same_as" in case:
        return label == other_label and abs(score - other_score) <= 0.1
    if "stronger_than" in case:
        return score * other_score > 0 and abs(score) > abs(other_score)
    return (POLARITY[label] == case["expect"].removeprefix("not_")) != case["expect"].startswith(
        "not_"
    )


@pytest.mark.parametrize(
    "system",
    ["VADER", "pattern", "socal", "sentistrength", "lexicon", "linear", "cascade", "transformer"],
)
def test_accuracy(request, note, records, system):
    records("sst/test")  # skips without --data
    corpora, f1, figures = Corpora(request.config.getoption("--data")), {}, {}
    for name in [*SUITE, *LEFT_OUT, "imdb"]:
        texts, labels = labelled(corpora, name)
        if name == "imdb":
            texts, labels = texts[::5], labels[::5]
        called, scores = verdicts(system, texts)
        f1[name] = f1_score(labels, called, average="macro")
        if name == "tweets":
            figures["tweets recall"] = recall_score(labels, called, average="macro")
        if name in ("sst", "imdb"):
            figures[f"{name} sign"] = (np.sign(scores) == labels - 1)[labels != 1].mean()
    written = [
        f1_score(
            [row.label for row in rows],
            verdicts(system, [row.text for row in rows])[0],
            average="macro",
        )
        for rows in corpora.written_dev().values()
    ]
    figures["model-labelled, held out"] = np.mean(written)
    lines = (corpora.folder / "cases.jsonl").read_text("utf-8").splitlines()
    figures["cases"] = np.mean([passes(system, json.loads(line)) for line in lines])
    for title, names in (("suite", SUITE), ("left out", LEFT_OUT)):
        figures |= {
            title: np.mean([f1[name] for name in names]),
            **{name: f1[name] for name in names},
        }
    note(f"{system}: " + ", ".join(f"{name} {100 * value:.1f}" for name, value in figures.items()))
    assert figures["suite"] > 0.4


@pytest.mark.parametrize("system", ["pipeline", "valent transformer", "valent cascade"])
def test_against_the_default_pipeline(race, corpus, system):
    texts = corpus("tweets", 320 if system == "pipeline" else 6400)
    score = peers.pipeline(DISTILBERT) if system == "pipeline" else load(system.split()[1]).score
    race("bundled models, tweets", system, lambda: score(texts), len(texts), rounds=3)


@pytest.fixture(scope="module")
def fasttext(records, tmp_path_factory):
    path = tmp_path_factory.mktemp("fasttext") / "train.txt"
    path.write_text(
        "".join(
            f"__label__{row['label']} {' '.join(row['text'].split())}\n"
            for row in records("tweets/train")
        ),
        "utf-8",
    )
    return pytest.importorskip("fasttext").train_supervised(
        str(path), dim=10, wordNgrams=2, thread=1, verbose=0
    )


@pytest.mark.parametrize("system", ["fastText", "valent"])
@pytest.mark.parametrize("way", ["a list", "one per call"])
def test_linear(race, corpus, fasttext, way, system):
    texts = [" ".join(text.split()) for text in corpus("tweets", 12_000)]
    score = load("linear").score if system == "valent" else fasttext.predict
    # fastText's `predict` fails on one str under NumPy 2, so it gets the quicker call beneath it.
    one = (
        score
        if system == "valent"
        else lambda text: fasttext.f.predict(text + "\n", 1, 0.0, "strict")
    )
    run = (lambda: score(texts)) if way == "a list" else (lambda: [*map(one, texts)])
    race(f"linear, tweets, {way}", system, run, len(texts), rounds=15)
