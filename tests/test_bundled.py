import numpy as np
import pytest
from scipy.special import softmax

import tiny
import valent
from tiny import assert_same
from valent.features import words

PLAIN = {
    "The staff were friendly and the room was lovely.": "positive",
    "The screen cracked within a week. Awful.": "negative",
    "The library opens at ten on Saturdays.": "neutral",
    "It isn't good.": "negative",
}


@pytest.fixture(scope="module")
def transformer():
    return valent.load(device="cpu")


@pytest.mark.parametrize("name", ["lexicon", "linear", "cascade", "transformer"])
def test_plain_sentences(name):
    assert valent.load(name).score(list(PLAIN)).label.tolist() == list(PLAIN.values())


def test_the_default_is_the_transformer_in_int8(transformer):
    assert transformer.name == "transformer"
    assert valent.load(backend="native").precision == "int8"


def test_no_emoji_is_unknown(transformer):
    emoji = [
        c for c in map(chr, range(0x80, 0x20000)) if [word.kind for word in words(c)] == ["emoji"]
    ]
    sequences = [
        "👍🏽",
        "👨‍👩‍👧",
        "🇬🇧",
        "1️⃣",
        "❤️‍🔥",
        "wow😍😍ok",
        "🏴\U000e0067\U000e0062\U000e007f",
    ]
    unknown = transformer.encoder.tokenizer.encode("[UNK]\u0e5b").ids[-2]
    assert len(emoji) > 1400
    assert unknown not in transformer.encoder.tokenizer.encode(emoji + sequences).ids


@pytest.mark.parametrize(
    "variant",
    [
        'I DIDN\'T LIKE THE "SEQUEL" #SOBAD',
        "I didn’t like the “sequel” #SoBad",
        '@Happy_Joy I didn\'t like the "sequel" #sobad https://example.com/great',
        'I didn\'t liiiike the "sequel" #sobad',
    ],
)
def test_case_quotes_mentions_and_urls_change_nothing(transformer, variant):
    assert transformer.score(variant) == transformer.score('I didn\'t like the "sequel" #sobad')


def test_the_score_tracks_intensity(transformer):
    ladder = [
        "It was dreadful.",
        "It was a bit dull.",
        "It was on Monday.",
        "It was decent.",
        "It was superb!",
    ]
    assert (np.diff(transformer.score(ladder).score) > 0).all()


def test_the_linear_pass_equals_the_matrix_product():
    model, texts = valent.load("linear"), [*tiny.texts(200), *PLAIN]
    counts = model.extractor.matrix(texts)
    logits = (
        counts @ model.weights.astype(float) * model.scale / np.sqrt(counts.sum(axis=1).A)
        + model.bias
    )
    np.testing.assert_allclose(model.score(texts).probs, softmax(logits, axis=1), atol=1e-5)


def test_a_cascade_passes_on_what_the_first_model_doubts(transformer):
    linear, texts = valent.load("linear"), np.array([*tiny.texts(200, most_words=6), *PLAIN])
    results = valent.Cascade(linear, transformer, 0.8).score(texts)
    unsure = linear.score(texts).probs.max(axis=1) < 0.8
    assert 0 < unsure.sum() < len(texts)
    assert results.answered_by.tolist() == np.where(unsure, "transformer", "linear").tolist()
    assert_same(results[unsure], transformer.score(texts[unsure]))
    assert_same(results[~unsure], linear.score(texts[~unsure]))
    cascade = valent.load("cascade", threshold=0.8, device="cpu")
    assert [cascade.score(text) for text in texts.tolist()] == list(results)
    assert cascade.score(["good", None]).to_arrow()["answered_by"].to_pylist()[1] is None


def test_a_cascade_matches_labels_by_name(bert, lexicon):
    second = valent.load(bert, labels=["positive", "negative", "neutral"])
    assert (
        valent.Cascade(lexicon, second, 1).score("good film").probs
        == second.score("good film").probs
    )
    with pytest.raises(valent.InputError, match="same labels"):
        valent.Cascade(lexicon, valent.load(bert, labels=["a", "b", "c"]))
