"""The figures that come from every row, aggregated by DuckDB."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError
from .engine import table_of

PERIODS = {
    "hour": 1 / 24,
    "day": 1,
    "week": 7,
    "month": 30.4,
    "quarter": 91.3,
    "year": 365.2,
}  # days
DRAWN_GROUPS = 6
_MOST_PERIODS, _USUAL_PERIODS, _FEWEST_IN_PERIOD = 2000, 120, 10
# A shift must be beyond chance, with room for the many places tried, and large enough to matter.
_SHIFT_Z, _SMALLEST_SHIFT = 4.0, 0.05
_MARGIN = "1.96 * stddev(score) / sqrt(count(*))"
_FIGURES = f"""count(*) AS "rows", avg(score) AS mean,
    CASE WHEN count(*) > 1 THEN greatest(avg(score) - {_MARGIN}, -1) END AS low,
    CASE WHEN count(*) > 1 THEN least(avg(score) + {_MARGIN}, 1) END AS high,
    avg((label = 'negative')::INT) AS negative, avg((label = 'neutral')::INT) AS neutral,
    avg((label = 'positive')::INT) AS positive"""


def choose_period(engine: Any, asked: str | None) -> str:
    first, last, count = engine.execute(
        "SELECT min(moment), max(moment), count(moment) FROM timed"
    ).fetchall()[0]
    if not count:
        raise InputError("the column given to --time is empty")
    days = (last - first).total_seconds() / 86400
    if asked and days / PERIODS[asked] > _MOST_PERIODS:
        raise InputError(
            f"{days:,.0f} days are more than {_MOST_PERIODS} {asked}s; choose a longer --period"
        )
    most = np.clip(count / _FEWEST_IN_PERIOD, 12, _USUAL_PERIODS)
    has_clock = engine.execute("SELECT bool_or(moment::TIME > TIME '00:00') FROM timed").fetchall()[
        0
    ][0]
    fitting = (
        name
        for name, length in PERIODS.items()
        if days / length <= most and (has_clock or length >= 1)
    )
    return asked or next(fitting, "year")


def overall(engine: Any) -> pa.Table:
    return table_of(
        engine,
        f"""SELECT 'all rows' AS counting, {_FIGURES} FROM rows UNION ALL
        SELECT 'near-duplicates once', {_FIGURES} FROM rows ANTI JOIN repeats USING (id)
        ORDER BY 1""",
    )


def groups(engine: Any) -> pa.Table:
    return table_of(
        engine,
        f"""SELECT coalesce(grp, '(none)') AS "group", {_FIGURES}
        FROM rows GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100000""",
    )


def trend(engine: Any, period: str, drawn: list[str]) -> pa.Table:
    """For all rows, under a null group, and for each of the drawn groups."""
    select = f"""date_trunc('{period}', moment)::TIMESTAMP AS period, {_FIGURES},
        var_pop(score) AS variance FROM timed WHERE moment IS NOT NULL"""
    query = f"""SELECT NULL::VARCHAR AS "group", {select} GROUP BY 1, 2
        UNION ALL SELECT coalesce(grp, '(none)'), {select}
        AND list_contains(?::VARCHAR[], coalesce(grp, '(none)')) GROUP BY 1, 2
        ORDER BY 1 NULLS FIRST, 2"""
    return table_of(engine, query, drawn)


def emotions(engine: Any, source: str, period: str | None) -> pa.Table:
    """Shares, with Wilson's interval. A period in which an emotion is absent has a share of 0."""
    when = f"date_trunc('{period}', moment)::TIMESTAMP" if period else "DATE '2000-01-01'"
    return table_of(
        engine,
        f"""WITH counts AS (SELECT {when} AS period, emotion, count(*) k
            FROM {source} WHERE emotion IS NOT NULL GROUP BY ALL),
        shares AS (SELECT period, emotion, n, coalesce(k, 0) / n p
            FROM (SELECT period, sum(k)::BIGINT n FROM counts WHERE period IS NOT NULL GROUP BY 1)
            CROSS JOIN (SELECT emotion FROM counts GROUP BY 1 ORDER BY sum(k) DESC, 1 LIMIT 28)
            LEFT JOIN counts USING (period, emotion))
        SELECT {"period," if period else ""} emotion, n AS "rows", p AS share,
            (p + 1.92 / n - 1.96 * sqrt(p * (1 - p) / n + 0.96 / n / n)) / (1 + 3.84 / n) AS low,
            (p + 1.92 / n + 1.96 * sqrt(p * (1 - p) / n + 0.96 / n / n)) / (1 + 3.84 / n) AS high
        FROM shares ORDER BY period, emotion""",
    )


def duplicates(engine: Any) -> pa.Table:
    return table_of(
        engine,
        """SELECT "rows", mean, left(text, 300) AS example FROM (
            SELECT leader, count(*) AS "rows", avg(score) AS mean FROM rows JOIN copies USING (id)
            GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1000
        ) JOIN (SELECT id, text FROM rows) ON id = leader ORDER BY 1 DESC, leader""",
    )


def shifts(over_time: pa.Table) -> pa.Table:
    """Where the mean moves to a new level, by binary segmentation."""
    found = []
    points = over_time.to_pylist()
    for group in dict.fromkeys(point["group"] for point in points):
        own = [point for point in points if point["group"] == group]
        sizes, means, variances = (
            np.array([p[name] for p in own], float) for name in ("rows", "mean", "variance")
        )
        edges = [0, *_cuts(sizes, means, variances, 0), len(own)]
        for start, cut, end in zip(edges, edges[1:], edges[2:], strict=False):
            before, after = (
                np.average(means[a:b], weights=sizes[a:b]) for a, b in ((start, cut), (cut, end))
            )
            found.append(
                {"group": group, "period": own[cut]["period"], "before": before, "after": after}
            )
    kinds = {
        "group": pa.string(),
        "period": pa.timestamp("us"),
        "before": pa.float64(),
        "after": pa.float64(),
    }
    return pa.Table.from_pylist(found, pa.schema(kinds))


def _cuts(sizes: Any, means: Any, variances: Any, offset: int) -> Iterator[int]:
    total = sizes.sum()
    if len(sizes) < 2:
        return
    mean = sizes @ means / total
    variance = sizes @ (variances + (means - mean) ** 2) / total
    # Testing every stretch against the rest also finds a dip that ends.
    counts, sums = (
        np.concatenate([[0], values.cumsum()]) for values in (sizes, sizes * (means - mean))
    )
    starts, ends = np.triu_indices(len(counts), 1)
    inside = counts[ends] - counts[starts]
    weights = np.maximum(inside * (total - inside) / total, 1e-9)
    gaps = np.abs(sums[ends] - sums[starts]) / weights
    z = np.where(
        (gaps >= _SMALLEST_SHIFT) & (inside < total),
        gaps * np.sqrt(weights / max(variance, 1e-9)),
        0,
    )
    if z.max() < _SHIFT_Z:
        return
    edges = sorted({0, int(starts[z.argmax()]), int(ends[z.argmax()]), len(sizes)})
    for first, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        if first:
            yield offset + first
        yield from _cuts(sizes[first:end], means[first:end], variances[first:end], offset + first)
