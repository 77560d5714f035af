"""What a sample of the texts is about: aspects, telling words, and examples."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .. import _core
from ..labels import POLARITY
from ..model import Model
from ..texts import as_texts
from .engine import table_of

_WORDS_PER_CLASS, _EXAMPLES_PER_CLASS = 15, 4
_PRIOR_TEXTS = 20  # keeps a rare word from topping a list
_COMMON = frozenset(
    """a an and are as at be been but by for from had has have he her his i in is it
    its me my of on or our she so that the their them they this to was we were will with
    you your 's""".split()  # noqa: SIM905
)


def aspects(
    engine: Any, texts: Any, model: Any, categories: Mapping[str, Sequence[str]]
) -> pa.Table:
    engine.register(
        "found", model.with_categories(categories).score(as_texts(texts)).to_arrow(probs=False)
    )
    name = "coalesce(category, lower(term))" if categories else "lower(term)"
    return table_of(
        engine,
        f"""WITH named AS (SELECT {name} aspect, label, score, lower(opinion) said FROM found),
        usual AS (
            SELECT aspect, label, first(said ORDER BY uses DESC, said) AS said
            FROM (SELECT aspect, label, said, count(said) AS uses FROM named GROUP BY ALL)
            GROUP BY aspect, label)
        SELECT aspect, count(*) AS mentions, avg(score) AS mean,
            count(*) FILTER (label = 'positive') AS praised,
            count(*) FILTER (label = 'negative') AS criticised,
            min(usual.said) FILTER (label = 'positive') AS praise,
            min(usual.said) FILTER (label = 'negative') AS complaint
        FROM named JOIN usual USING (aspect, label) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 2000""",
    )


def telling_words(sample: pa.Table) -> pa.Table:
    """By the z-score of each word's log-odds in a class against the others."""
    texts = {
        label: as_texts(sample.filter(pc.field("label") == label)["text"]) for label in POLARITY
    }
    counts = {label: Counter(_core.count_words(each, False)) for label, each in texts.items()}
    everywhere = sum(counts.values(), Counter())
    rows = []
    for label, own in counts.items():
        ranked: list[dict[str, Any]] = []
        for word, uses in own.items():
            prior = _PRIOR_TEXTS * (everywhere[word] / len(sample) + 0.02)
            here, elsewhere = uses + prior, everywhere[word] - uses + prior
            odds = math.log(
                here
                / (len(texts[label]) + _PRIOR_TEXTS)
                * (len(sample) - len(texts[label]) + _PRIOR_TEXTS)
                / elsewhere
            )
            if odds > 0.4 and uses > 1 and word not in _COMMON:
                ranked.append(
                    {
                        "label": label,
                        "word": word[:60],
                        "texts": uses,
                        "z": odds / math.sqrt(1 / here + 1 / elsewhere),
                    }
                )
        rows += sorted(ranked, key=lambda row: (-row["z"], row["word"]))[:_WORDS_PER_CLASS]
    kinds = {"label": pa.string(), "word": pa.string(), "texts": pa.int64(), "z": pa.float64()}
    return pa.Table.from_pylist(rows, pa.schema(kinds))


def examples(engine: Any) -> pa.Table:
    return table_of(
        engine,
        f"""SELECT label, id + 1 AS "row", score, left(text, 600) AS text FROM (
            SELECT DISTINCT ON (text) * FROM sample ANTI JOIN repeats USING (id)
            WHERE label != 'neutral' ORDER BY id)
        QUALIFY {_EXAMPLES_PER_CLASS} >= row_number() OVER (
            PARTITION BY label ORDER BY length(text) NOT BETWEEN 40 AND 400, -abs(score), id)
        ORDER BY label DESC, abs(score) DESC, id""",
    )


def highlighted(texts: list[str], model: Model) -> list[str]:
    return [model.explain(text).to_html() for text in texts]
