import duckdb
import pandas as pd
import polars as pl
import pytest

import tiny
import valent.integrations.duckdb
import valent.integrations.pandas
import valent.integrations.polars

TEXTS = [None, "", *tiny.texts(5000)]


@pytest.fixture(scope="module")
def expected(lexicon):
    return lexicon.score(TEXTS).to_arrow(probs=False).to_pylist()


def test_pandas_keeps_the_index(expected):
    series = pd.Series(TEXTS, index=range(len(TEXTS), 0, -1))
    scored = series.valent.score("lexicon", prefix="s", probs=True)
    assert scored.index.equals(series.index)
    assert scored["s_label"][1:].tolist() == [row["label"] for row in expected[1:]]
    assert scored.columns[-1] == "s_prob_positive"
    assert scored.iloc[0].isna().all()


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_polars(lexicon, expected, engine):
    query = pl.LazyFrame({"text": TEXTS}).with_columns(pl.col("text").valent.score(lexicon))
    assert query.collect(engine=engine)["sentiment"].to_list() == expected


def test_duckdb(expected):
    with duckdb.connect() as connection:
        valent.integrations.duckdb.register(connection, "lexicon")
        connection.register("rows", pl.DataFrame({"text": TEXTS}))
        found = [row for (row,) in connection.sql("SELECT sentiment(text) FROM rows").fetchall()]
    assert found == [None, *expected[1:]]
