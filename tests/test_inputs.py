import gc
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import valent
from tiny import assert_same

TEXTS = [
    "good",
    None,
    "",
    "café is not bad at all, really",
    "плохо :(",
    "awful 😡 and far too long to be inline",
]
ARROW = pa.array(TEXTS)
COLUMNS = {
    "tuple": lambda: tuple(TEXTS),
    "generator": lambda: (text for text in TEXTS),
    "numpy objects": lambda: np.array(TEXTS, object),
    "numpy StringDType": lambda: np.array(TEXTS, np.dtypes.StringDType(na_object=None)),
    "numpy masked": lambda: np.ma.array(
        [text or "" for text in TEXTS], mask=[text is None for text in TEXTS]
    ),
    "pandas": lambda: pd.Series(TEXTS, index=range(6, 0, -1)),
    "pandas objects": lambda: pd.Series(TEXTS, dtype=object),
    "pandas python strings": lambda: pd.Series(TEXTS, dtype="string[python]"),
    "pandas arrow": lambda: pd.Series(TEXTS, dtype=pd.ArrowDtype(pa.string())),
    "pandas categories": lambda: pd.Series(TEXTS, dtype="category"),
    "pandas index": lambda: pd.Index(TEXTS),
    "polars": lambda: pl.Series(TEXTS),
    "polars categories": lambda: pl.Series(TEXTS, dtype=pl.Categorical),
    "arrow": lambda: ARROW,
    "arrow large": lambda: ARROW.cast(pa.large_string()),
    "arrow view": lambda: pa.array(["x", *TEXTS], pa.string_view())[1:],
    "arrow sliced": lambda: pa.array([None] * 11 + TEXTS + ["x"])[11:-1],
    "arrow chunked": lambda: pa.chunked_array([ARROW[:2], ARROW[2:2], ARROW[2:]]),
    "arrow dictionary": lambda: ARROW.dictionary_encode(),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_container_gives_the_same_results(lexicon, kind):
    assert_same(lexicon.score(COLUMNS[kind]()), lexicon.score(TEXTS))


@pytest.mark.parametrize("dtype", ["<U40", ">U40"])
def test_fixed_width_numpy_strings_with_a_stride(lexicon, dtype):
    texts = [text or "" for text in TEXTS]
    assert_same(lexicon.score(np.array(texts, dtype)[::-2]), lexicon.score(texts[::-2]))


@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_a_missing_text_keeps_its_row(lexicon, missing):
    results = lexicon.score(["good", missing, "bad"])
    assert results.label.tolist() == ["positive", None, "negative"]
    assert np.isnan(results.score[1])
    assert np.isnan(results.probs[1]).all()


@pytest.mark.parametrize("empty", [pa.nulls(2), pd.Series([np.nan] * 2), pl.Series([None] * 2)])
def test_a_column_with_no_text_at_all_is_missing(lexicon, empty):
    assert lexicon.score(empty).label.tolist() == [None, None]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["fine", 7], "row 1 holds a value of type int"),
        (["fine", 1.5], "row 1 holds a value of type float"),
        ([b"bytes"], "decode it first"),
        (pa.array([None, 3]), "row 1 holds a number"),
        (np.arange(3), "row 0"),
        (pd.DataFrame({"text": ["good"]}), "select the column"),
        (pl.DataFrame({"text": ["good"]}), "select the column"),
        (pa.table({"text": ["good"]}), "select the column"),
        ({"text": "good"}, "select the column"),
        (b"good", "not bytes"),
        (7, "not int"),
    ],
)
def test_what_is_not_text_is_refused(lexicon, texts, cause):
    with pytest.raises(valent.InputError, match=cause):
        lexicon.score(texts)


def test_invalid_utf8_in_arrow_still_gives_a_result(lexicon):
    broken = pa.array([b"good \xf0\x9f", b"\xff\x80 bad\xe2"]).view(pa.string())
    assert lexicon.score(broken).label.tolist() == ["positive", "negative"]


def test_a_text_past_the_limit_is_refused(lexicon):
    with pytest.raises(valent.InputError, match="row 1 is longer than the limit"):
        lexicon.score(["ok", "a" * (2**28 + 1)])


def test_scoring_leaves_no_copy_or_reference_behind(lexicon):
    text = "très bon 😍" * 20
    before = sys.getsizeof(text), sys.getrefcount(text), pa.total_allocated_bytes()
    lexicon.score(text), lexicon.score([text])
    lexicon.score(pa.chunked_array([["good"] * 999])), lexicon.score(pa.array(["good"] * 999))
    gc.collect()
    assert (sys.getsizeof(text), sys.getrefcount(text), pa.total_allocated_bytes()) == before


def test_results_convert_with_nulls(lexicon):
    results = lexicon.score(["good", None])
    table = results.to_arrow()
    assert table.column_names == [
        "label",
        "score",
        "prob_negative",
        "prob_neutral",
        "prob_positive",
    ]
    assert table.to_pylist()[1] == dict.fromkeys(table.column_names)
    assert results.to_pandas()["label"][0] == results.to_polars()["label"][0] == "positive"
    assert list(results) == [lexicon.score("good"), lexicon.score(None)]


@pytest.mark.parametrize("text", ["good", "café good", "good — very", "good 😍"])
def test_a_subclass_of_str_reads_as_its_text(lexicon, text):
    class Tagged(str):
        pass

    assert lexicon.score([Tagged(text)])[0] == lexicon.score(Tagged(text)) == lexicon.score(text)
