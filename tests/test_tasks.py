"""Sentences, aspects, stance and emotions, through each interface."""

import csv
import io
import json
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings

import valent
import valent.integrations.pandas
import valent.integrations.polars
from strategies import tricky_text
from test_server import serving
from tiny import assert_same
from valent.spans import Spans
from valent.texts import as_texts
from valent.transformer import terms

REVIEW = "The pizza was delicious, but the waiter was rude."
LEXICON, ASPECT = valent.load("lexicon"), valent.load("aspect", device="cpu")


def test_sentences_and_mixed_documents():
    texts = [
        "Dr. Lee paid $3.50 for it. Wonderful café! The tea was awful.",
        None,
        "",
        "Great. Lovely.",
    ]
    found = LEXICON.score(texts, level="sentence")
    assert found.sentence.tolist() == [
        "Dr. Lee paid $3.50 for it.",
        "Wonderful café!",
        "The tea was awful.",
        "Great.",
        "Lovely.",
    ]
    assert found.row.tolist() == [0, 0, 0, 3, 3]
    assert found.mixed.tolist() == [True] * 3 + [False] * 2


@given(tricky_text)
def test_sentence_offsets_are_valid(text):
    found = LEXICON.score(["Good.", text], level="sentence").of_texts(1, 2)
    places = list(zip(found.start.tolist(), found.end.tolist(), strict=True))
    assert all(0 <= start < end <= len(text) for start, end in places)
    assert all(before[1] <= after[0] for before, after in pairwise(places))
    assert_same(found, LEXICON.score([text[start:end] for start, end in places]))


def test_polarity_follows_the_target():
    results = ASPECT.score([REVIEW, REVIEW, None, REVIEW], target=["pizza", "Waiter", "x", None])
    assert results.label.tolist() == ["positive", "negative", None, None]
    assert ASPECT.score(REVIEW, target="pizza") == results[0]
    long = "We came on a Tuesday by train. " * 200 + REVIEW + " We went home by bus." * 200
    assert ASPECT.score(long, target="waiter").label == "negative"
    with pytest.raises(valent.InputError, match="2 texts and 1 targets"):
        ASPECT.score(["a", "b"], target=["a"])


def test_aspects_are_found_outside_restaurants_and_grouped():
    texts = ["It was Monday.", "Hello. The battery life is terrible, but the screen is gorgeous."]
    found = ASPECT.with_categories({"power": ["battery"]}).score(texts)
    assert [texts[1][a:b] for a, b in zip(found.start, found.end, strict=True)] == [
        "battery life",
        "screen",
    ]
    assert found.to_arrow().select(["row", "label", "opinion", "category"]).to_pydict() == {
        "row": [1, 1],
        "label": ["negative", "positive"],
        "opinion": ["terrible", "gorgeous"],
        "category": ["power", None],
    }


@settings(max_examples=40)
@given(tricky_text)
def test_found_aspects_do_not_depend_on_the_batch(text):
    text = f"{text} the food {text}"
    alone, together = ASPECT.score(text), ASPECT.score([REVIEW, text, None]).of_text(1)
    assert alone.to_dicts() == together.to_dicts()
    assert all(0 <= a < b <= len(text) for a, b in zip(alone.start, alone.end, strict=True))


@pytest.mark.parametrize(
    ("name", "text", "target", "label"),
    [
        ("emotion", "I am so scared of tomorrow.", None, "fear"),
        ("emotion-fine", "Thank you so much!", None, "gratitude"),
        ("emotion-plutchik", "I am furious with them.", None, "anger"),
        ("subjectivity", "The company opened a plant in Ohio in March.", None, "objective"),
        ("subjectivity", "Honestly the dullest thing I have ever sat through.", None, "subjective"),
        ("stance", "Solar farms are a blight and a waste of money.", "solar farms", "against"),
    ],
)
def test_each_head(name, text, target, label):
    assert valent.load(name).score(text, target).label == label


def test_dimensions_have_values_and_no_label():
    results = valent.load("vad").score(["What a wonderful day!", "I feel miserable.", None])
    assert (results.probs, results.label.tolist(), results.values.shape) == (
        None,
        [None] * 3,
        (3, 3),
    )
    assert results.score[0] > 0 > results.score[1]
    np.testing.assert_array_equal(results.score, results.values[:, 0])


def test_several_heads_run_the_encoder_once(monkeypatch):
    names, texts = ["transformer", "emotion", "subjectivity"], [REVIEW, None, ""]
    together, alone = (
        valent.load(",".join(names)),
        [valent.load(name).score(texts) for name in names],
    )
    backend, runs = together.parts["emotion"].encoder.backend, []
    start = backend.start
    monkeypatch.setattr(backend, "start", lambda sequences: runs.append(1) or start(sequences))
    for part, expected in zip(together.score(texts).parts.values(), alone, strict=True):
        assert_same(part, expected)
    assert len(runs) == 1


def test_the_batcher_keeps_kinds_of_request_apart():
    requests = [
        (REVIEW, "pizza", "text"),
        (REVIEW, None, "text"),
        ([f"Hi. {REVIEW}"] * 90, "waiter", "sentence"),
    ] * 5
    with valent.Batcher(ASPECT, max_batch_tokens=200) as batcher:
        futures = [batcher.submit(*request) for request in requests]
    for future, request in zip(futures, requests, strict=True):
        got, expected = future.result(), ASPECT.score(*request)
        assert (
            got == expected
            if isinstance(got, valent.Result)
            else got.to_dicts() == expected.to_dicts()
        )


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_files(cli, tmp_path, suffix):
    frame = pd.DataFrame(
        {"text": [REVIEW, None, f"Lovely. {REVIEW}"], "about": ["pizza", "x", "waiter"]}
    )
    frame.to_csv(tmp_path / "in.csv", index=False)
    frame.to_json(tmp_path / "in.jsonl", orient="records", lines=True)

    def column(name, *options):
        out = cli("score", f"in.{suffix}", *options).stdout
        rows = (
            csv.DictReader(io.StringIO(out))
            if suffix == "csv"
            else map(json.loads, out.splitlines())
        )
        return ["" if row[name] is None else str(row[name]) for row in rows]

    assert column("aspect_label", "-m", "aspect", "--target-column", "About") == [
        "positive",
        "",
        "negative",
    ]
    assert column("aspect_term", "-m", "aspect") == ["pizza", "waiter", "", "pizza", "waiter"]
    assert column("row", "-m", "lexicon", "--level", "sentence") == ["0", "1", "2", "2"]
    assert column("vad_arousal", "-m", "transformer,emotion-fine,vad")[1] == ""
    assert "needs a target" in cli("score", f"in.{suffix}", "-m", "stance", fails=True).stderr


def test_the_server():
    with serving("-m", "aspect") as (client, _):
        toward = client.post(
            "/v1/score", json={"texts": [REVIEW] * 2, "target": ["pizza", "waiter"]}
        )
        assert [row["label"] for row in toward.json()["results"]] == ["positive", "negative"]
        assert (
            client.post("/v1/score", json={"texts": [REVIEW]}).json()["results"]
            == ASPECT.score([REVIEW]).to_dicts()
        )
        assert client.post("/v1/score", json={"texts": [REVIEW], "target": []}).status_code == 422


def test_data_frames():
    import duckdb

    from valent.integrations.duckdb import register

    data, expected = {"text": [REVIEW] * 2, "about": ["pizza", "waiter"]}, ["positive", "negative"]
    frame = pd.DataFrame(data)
    assert (
        frame["text"].valent.score(ASPECT, target=frame["about"])["aspect_label"].tolist()
        == expected
    )
    for target, labels in ((pl.col("about"), expected), ("pizza", ["positive"] * 2)):
        scored = pl.DataFrame(data).select(pl.col("text").valent.score(ASPECT, target=target))
        assert scored.unnest("aspect")["label"].to_list() == labels
    register(connection := duckdb.connect(), ASPECT)
    assert (
        connection.sql("SELECT list(sentiment(text, about).label) FROM frame").fetchall()[0][0]
        == expected
    )


@pytest.mark.parametrize(
    ("text", "opinion"),
    [
        ("It isn't good", "isn't good"),
        ("not very good", "not very good"),
        ("No. It is good", "good"),
    ],
)
def test_an_opinion_keeps_its_negator(text, opinion):
    words = Spans.of_words(as_texts(text), 1)
    logits = np.tile(np.float32([1, 0, 0, 1, 0]), (len(words.row), 1))
    logits[-1, terms.OPINION] = 2
    assert terms.decode(words, logits)[1].texts().to_list() == [opinion]


def test_no_aspect_is_found_in_a_script_that_the_finder_cannot_read():
    found = valent.load("aspect").score(
        ["电池很好但是屏幕不行", "Отличный экран", "很 The screen is great."]
    )
    assert found.term.tolist() == ["screen"]
