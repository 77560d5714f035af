import json
import math

import pytest
from hypothesis import given

import valent
from strategies import tricky_text

LEXICON, LINEAR = valent.load("lexicon"), valent.load("linear")


@given(tricky_text)
def test_contributions_add_up_to_the_raw_score(text):
    lexical, linear = LEXICON.explain(text), LINEAR.explain(text)
    assert lexical.raw / math.hypot(lexical.raw, math.sqrt(15)) == pytest.approx(
        lexical.score, abs=1e-5
    )
    probs = LINEAR.score(text).probs
    if probs["negative"]:
        assert linear.raw == pytest.approx(
            math.log(probs["positive"] / probs["negative"]), abs=1e-3
        )
    assert all(0 <= span.start < span.end <= len(text) for span in (*lexical, *linear))


def test_reasons_name_the_words_that_acted():
    text = "Café 😍: it wasn’t very good"
    _, span = LEXICON.explain(text)
    assert text[span.start : span.end] == "good"
    assert "negated by 'wasn’t'" in span.reason
    assert "intensified by 'very'" in span.reason
    assert [text[start:end] for start, end in LEXICON.negation_scopes(text)] == ["very good"]


@pytest.mark.parametrize("name", ["transformer", "cascade", "vader", "socal", "pattern"])
@pytest.mark.parametrize("opening", ["", "We took the bus to the town hall. " * 30])
def test_the_telling_word_counts_most(name, opening):
    spans = valent.load(name).explain(f"{opening}The soup was disgusting.")
    assert "disgusting" in min(spans, key=lambda span: span.contribution).text


def test_users_text_stays_text():
    found = LEXICON.explain('<script>x</script> not "<b>" good \x1b[2J')
    assert "<script>" not in found._repr_html_()
    assert '<b>"' not in found._repr_html_()
    assert "\x1b[2J" not in found.to_text(colour=True)
    assert "\x1b[1;31mgood" in found.to_text(colour=True)


def test_the_limit_and_the_command(cli):
    with pytest.raises(valent.InputError, match="at most 50,000"):
        valent.load().explain("a" * 50_001)
    found = json.loads(cli("explain", "-m", "lexicon", "--json", "not good").stdout)
    assert [(span["start"], span["end"]) for span in found["spans"]] == [(4, 8)]
    assert "negated by 'not'" in cli("explain", "-m", "lexicon", stdin=b"not good\n").stdout
