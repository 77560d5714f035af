import pytest
from hypothesis import given

from strategies import tricky_text


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("The room was clean and the staff were friendly.", "positive"),
        ("The tea wasn’t nice.", "negative"),
        ("The tea wasnt nice.", "negative"),
        ("It is not good or useful.", "negative"),
        ("We had no problems.", "positive"),
        ("I don't like this terrible film", "negative"),
        ("No, it is wonderful.", "positive"),
        ("It didn't rain and we were happy", "positive"),
        ("It won't start :(", "negative"),
        ("not only cheap but lovely", "positive"),
        ("Beautiful screen but awful sound", "negative"),
        ("Although the queue was horrible, we loved it", "positive"),
        ("I'm sick of it", "negative"),
        ("what a rip-off", "negative"),
        ("horrrrribleee", "negative"),
        ("queue again #notgood", "negative"),
        ("it didn't rain #happy", "positive"),
        ("#glasses", "neutral"),
        ("a damn fine pie", "positive"),
        ("dinner 🤮", "negative"),
        ("The shop opens at nine.", "neutral"),
    ],
)
def test_labels(lexicon, text, label):
    assert lexicon.score(text).label == label


@pytest.mark.parametrize(
    "ascending",
    [
        ["slightly good", "good", "very good", "extremely good"],
        ["really very bad", "very bad", "bad", "a bit bad"],
        ["it is good?", "it is good", "it is good!", "it is good!!!"],
        ["it is good", "it is GOOD"],
        ["it is good", "it is goooood"],
        ["if it is good", "it is good"],
        ["good", "good and good"],
        # Negation shifts: it does not mirror.
        ["terrible", "not good", "not superb", "", "not terrible", "good"],
    ],
)
def test_order_of_strength(lexicon, ascending):
    scores = lexicon.score(ascending).score.tolist()
    assert scores == sorted(set(scores))


def test_a_text_in_capitals_stresses_nothing(lexicon):
    assert lexicon.score("IT IS GOOD").score == lexicon.score("it is good").score


def test_length_alone_does_not_reach_an_extreme(lexicon):
    once, often = lexicon.score(["It was good.", "It was good. " * 10_000]).score
    assert once < often < 0.85


@pytest.mark.parametrize(
    "unit",
    ["😍", "not ", "a", "very ", "#a", "no\n", ":", "👨‍", "but good ", "'", "http://", "_-", "ok!"],
)
def test_a_ten_megabyte_run_is_scored(lexicon, unit):
    """A quadratic step would not finish."""
    results = lexicon.score(["good", unit * (10_000_000 // len(unit.encode())), "bad"])
    assert results.label[[0, 2]].tolist() == ["positive", "negative"]
    assert abs(results.score[1]) < 1


@given(tricky_text)
def test_shares_add_up_and_one_call_equals_a_list(lexicon, text):
    result = lexicon.score(text)
    assert sum(result.probs.values()) == pytest.approx(1, abs=1e-5)
    assert -1 < result.score < 1
    assert result == lexicon.score(["not", text, "good"])[1]
