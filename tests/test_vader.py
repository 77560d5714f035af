"""The two ports, against the packages that they stand in for."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from textblob import TextBlob
from vaderSentiment import vaderSentiment as original

import valent
from strategies import tricky_text, written_texts
from valent.vader import SentimentIntensityAnalyzer

THEIRS, OURS = original.SentimentIntensityAnalyzer(), SentimentIntensityAnalyzer()
_WORDS = [
    *original.NEGATE[::4],
    *list(original.BOOSTER_DICT)[::5],
    *original.SPECIAL_CASES,
    *"no or nor least at very so this without doubt never but BUT but kind of just enough".split(),  # noqa: SIM905
    *"good GOOD good! bad, BAD (great) hate love :) :D <3 😍 💔 😍😍 ! ? ?? the A İyi ΟΣ".split(),  # noqa: SIM905
]
sentences = st.lists(st.sampled_from(_WORDS), max_size=14).map(" ".join)


@given(st.lists(sentences | tricky_text, min_size=8, max_size=8))
def test_the_same_four_numbers_on_generated_text(texts):
    for text in texts:
        assert OURS.polarity_scores(text) == THEIRS.polarity_scores(text)


def test_the_model_gives_those_numbers_for_a_column():
    texts = written_texts()
    expected = np.array([list(THEIRS.polarity_scores(text).values()) for text in texts], np.float32)
    results = valent.load("vader").score(texts)
    np.testing.assert_array_equal(np.column_stack([results.probs, results.score]), expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda it: it.lexicon.update({"zorpy": 2.5, "good": -1}),
        lambda it: it.lexicon.pop("good"),
        lambda it: it.lexicon.__setitem__("zorpy", -3),
        lambda it: setattr(it, "lexicon", {"zorpy": 1}),
        lambda it: it.emojis.update({"😍": "awful"}),
    ],
)
def test_changes_take_effect_and_survive_copying(change):
    text, ours, theirs = "good and very zorpy 😍", *map(copy.deepcopy, (OURS, THEIRS))
    before = ours.polarity_scores(text)
    change(ours), change(theirs)
    assert ours.polarity_scores(text) == theirs.polarity_scores(text) != before
    assert pickle.loads(pickle.dumps(ours)).polarity_scores(text) == theirs.polarity_scores(text)
    assert OURS.polarity_scores(text) == before


def test_a_lexicon_file_of_ones_own(tmp_path):
    (path := tmp_path / "own.txt").write_text("zorpy\t1.5\t0.5\t[1, 2]\nblah\t-2\n")
    ours, theirs = SentimentIntensityAnalyzer(path), original.SentimentIntensityAnalyzer(str(path))
    assert ours.polarity_scores("not zorpy, good") == theirs.polarity_scores("not zorpy, good")
    path.write_text("zorpy\t1.5\nblah\n")
    with pytest.raises(valent.InputError, match=r"own\.txt, line 2"):
        SentimentIntensityAnalyzer(path)


def test_pattern_follows_textblob():
    texts = written_texts()[::4]
    expected = np.array([tuple(TextBlob(text).sentiment) for text in texts])
    results = valent.load("pattern").score(texts)
    assert results.labels.dimensions == ("polarity", "subjectivity")
    assert (np.abs(results.values - expected) < 1e-4).mean() > 0.97
