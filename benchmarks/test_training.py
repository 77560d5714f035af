"""Training against scikit-learn's usual recipe, the tagger against NLTK's, and the audit."""

import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import valent
from models.recipes import irony


@pytest.fixture(scope="module")
def labelled(records):
    def columns(name):
        rows = [row for row in records(name) if row.get("label") not in (None, "mixed")]
        return [row["text"] for row in rows], [row["label"] for row in rows]

    return columns


def recipe(texts, labels):
    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC()).fit(texts, labels)


@pytest.mark.parametrize(
    "name",
    [
        "tweets",
        "senti4sd",
        "cebab",
        "poem_sentiment",
        "xlmt",
        "tweeteval_stance",
        "tweeteval_irony",
        "subj",
    ],
)
def test_accuracy(labelled, note, name):
    train, (texts, labels) = labelled(f"{name}/train"), labelled(f"{name}/test")
    settings = {"default": {}, "start=None": {"start": None}, "head": {"method": "head"}}
    called = {"scikit-learn": recipe(*train).predict(texts)}
    called |= {
        title: valent.train(*train, **each).score(texts).label.astype(str)
        for title, each in settings.items()
    }
    scores = {
        title: 100 * f1_score(labels, each, average="macro") for title, each in called.items()
    }
    note(f"{name}: " + ", ".join(f"{title} {score:.1f}" for title, score in scores.items()))
    assert min(scores.values()) > 30


@pytest.mark.parametrize("system", ["scikit-learn", "valent"])
def test_time(race, labelled, system):
    texts, labels = labelled("tweets/train")
    run = valent.train if system == "valent" else recipe
    race("training on tweets", system, lambda: run(texts, labels), len(texts), rounds=3, warm=False)


def test_nbsvm(labelled, note):
    accuracy = valent.evaluate(
        valent.train(*labelled("imdb/train"), "nbsvm"), *labelled("imdb/test")
    ).accuracy
    note(f"nbsvm on imdb: {100 * accuracy:.2f}")
    assert accuracy > 0.8


def test_irony(request, labelled, note):
    pytest.importorskip("torch")
    test = labelled("tweeteval_irony/test")
    files = [
        str(request.config.getoption("--data") / f"tweeteval_irony/{split}.jsonl.gz")
        for split in ("train", "dev")
    ]
    found = valent.evaluate(irony.build(files, irony.BASE), *test)
    note(
        f"irony: F1 of the ironic class {100 * found.per_class['irony'].f1:.1f}, macro-F1 "
        f"{100 * found.macro_f1:.1f}"
    )
    assert found.macro_f1 > 0.5


@pytest.mark.parametrize("system", ["NLTK", "valent"])
def test_tagger(race, records, note, system):
    test = records("ud_ewt/test")
    sentences, tag = [record["tokens"] for record in test], valent.Tagger().tag
    if system == "NLTK":
        random.seed(0)
        peer = pytest.importorskip("nltk.tag").PerceptronTagger(load=False)
        peer.train(
            [list(zip(r["tokens"], r["tags"], strict=True)) for r in records("ud_ewt/train")]
        )
        tag = peer.tag_sents
    found = [
        each[1] if system == "NLTK" else each.partition("-")[0]
        for tags in tag(sentences)
        for each in tags
    ]
    note(
        f"{system}'s tagger: "
        f"{100 * np.mean(np.array(found) == [t for r in test for t in r['tags']]):.2f}"
    )
    race(
        "tagging, tokens", system, lambda: tag(sentences), len(found), 3 if system == "NLTK" else 50
    )


@pytest.mark.parametrize(
    "name",
    [
        "lexicon",
        "socal",
        "sentistrength",
        "vader",
        "pattern",
        "linear",
        "cascade",
        "transformer",
        "emotion",
        "emotion-fine",
        "emotion-plutchik",
        "subjectivity",
        "vad",
    ],
)
def test_audit(records, note, name):
    found = valent.audit(valent.load(name), records("eec/all"))
    note(f"{name}: " + "; ".join(str(found).splitlines()))
    assert len(found.gaps) == 2
