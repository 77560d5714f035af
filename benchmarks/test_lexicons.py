"""The ports of VADER and Pattern, negation scopes, large lists, and other languages."""

import gzip
import json

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from textblob import TextBlob
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import valent

MULTILINGUAL = "nlptown/bert-base-multilingual-uncased-sentiment"


@pytest.mark.parametrize("system", ["vaderSentiment", "valent, a list", "valent, one per call"])
def test_drop_in_speed(race, corpus, system):
    texts, model = corpus("tweets", 12_000), valent.load("vader")
    module = (
        valent.vader.SentimentIntensityAnalyzer
        if "valent" in system
        else SentimentIntensityAnalyzer
    )
    one = module().polarity_scores
    run = (lambda: model.score(texts)) if "list" in system else lambda: [*map(one, texts)]
    race("drop-in VADER, tweets", system, run, len(texts), 40 if "valent" in system else 3)


def test_drop_in_on_every_corpus(request, records, note):
    """Of the film reviews, on which the original takes minutes, every tenth."""
    records("sst/test")
    texts = {}
    for path in sorted(request.config.getoption("--data").glob("*/*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            texts |= dict.fromkeys(
                [json.loads(line)["text"] for line in lines][:: 10 if "imdb" in str(path) else 1]
            )
    ours, theirs = valent.vader.SentimentIntensityAnalyzer(), SentimentIntensityAnalyzer()
    differing = [
        text for text in texts if ours.polarity_scores(text) != theirs.polarity_scores(text)
    ]
    note(f"drop-in VADER: {len(differing)} of {len(texts):,} texts differ")
    assert not differing


@pytest.mark.parametrize("system", ["TextBlob", "valent"])
def test_pattern(race, note, corpus, system):
    texts, model = corpus("tweets", 12_000), valent.load("pattern")

    def theirs():
        return np.array([TextBlob(text).sentiment.polarity for text in texts])

    if system == "TextBlob":
        same = np.sign(theirs().round(6)) == np.sign(model.score(texts).score.round(6))
        note(f"pattern: the same sign as TextBlob on {same.mean():.2%} of tweets")
    race(
        "pattern, tweets",
        system,
        *(
            (theirs, len(texts), 1)
            if system == "TextBlob"
            else (lambda: model.score(texts), len(texts), 40)
        ),
    )


@pytest.mark.parametrize("system", ["the bundled list", "valent, 500,000 terms"])
def test_a_large_list(race, corpus, system):
    """Besides the bundled terms: half made-up words, and half pairs of words from reviews."""
    texts, model, chance = (
        corpus("tweets", 12_000),
        valent.load("lexicon"),
        np.random.default_rng(0),
    )
    if "valent" in system:
        words = sorted(
            {
                word
                for text in corpus("imdb", 300)
                for word in text.lower().split()
                if word.isalpha()
            }
        )
        made_up = map(
            "".join, chance.choice(list("abcdefghijklmnopqrstuvwxyz"), (250_000, 8)).tolist()
        )
        pairs = map(" ".join, chance.choice(words, (250_000, 2)).tolist())
        model = model.edit(
            dict(zip([*made_up, *pairs], chance.uniform(-3, 3, 500_000).tolist(), strict=True))
        )
    race("a large lexicon, tweets", system, lambda: model.score(texts), len(texts), 60)


def after_whole_word_cues(record):
    if "tags" in record:
        return {i for i, tag in enumerate(record["tags"]) if tag.endswith("_neg")}
    whole = (
        each
        for each in record["negations"]
        if "".join(each["cue_text"]).replace(" ", "")
        == "".join(record["tokens"][i] for i in each["cue"])
    )
    return {index for each in whole for index in each["scope"] if index > min(each["cue"])}


@pytest.mark.parametrize("name", ["negation_cdsco/test", "negation_sfu/all"])
def test_negation_scopes(records, note, name):
    """Punctuation is left out, as in the *SEM 2012 task."""
    lexicon, hits, total = valent.load("lexicon"), 0, 0
    for record in records(name):
        tokens = record["tokens"]
        words = {i for i, token in enumerate(tokens) if any(map(str.isalnum, token))}
        starts = np.cumsum([0, *(len(token) + 1 for token in tokens)])
        scopes = lexicon.negation_scopes(" ".join(tokens))
        found = {i for i in words if any(start <= starts[i] < end for start, end in scopes)}
        wanted = after_whole_word_cues(record) & words
        hits, total = hits + len(found & wanted), total + len(found) + len(wanted)
    note(f"{name}: F1 {200 * hits / total:.1f}")
    assert hits


def columns(rows):
    return [row["text"] for row in rows], [row["label"] for row in rows]


@pytest.mark.parametrize("language", ["es", "de", "fr"])
def test_induced_lexicons(records, note, language):
    train, test = (
        columns([r for r in records(f"xlmt/{split}") if r["lang"] == language])
        for split in ("train", "test")
    )
    induced = valent.evaluate(valent.Lexicon.induce(*train, language=language), *test).macro_f1
    stars = valent.load(MULTILINGUAL).score(test[0]).codes
    hub = f1_score(
        test[1],
        np.array(["negative", "negative", "neutral", "positive", "positive"])[stars],
        average="macro",
    )
    note(f"xlmt {language}: induced lexicon {100 * induced:.1f}, {MULTILINGUAL} {100 * hub:.1f}")
    assert induced > 1 / 3


def test_an_induced_russian_lexicon(records, note):
    rows = np.array([row for row in records("sentirueval2016_banks/test") if row.get("label")])
    scores = [
        valent.evaluate(
            valent.Lexicon.induce(*columns(rows[train]), language="ru"), *columns(rows[test])
        ).macro_f1
        for train, test in KFold(5, shuffle=True, random_state=0).split(rows)
    ]
    note(f"sentirueval2016_banks, five folds: {100 * np.mean(scores):.1f}")
    assert min(scores) > 1 / 3
