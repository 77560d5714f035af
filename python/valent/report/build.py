"""Puts a report together."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError, import_extra
from ..files.formats import Batch, Reading, connect
from ..files.places import is_same, shown
from ..files.writing import Encoder
from ..model import Model
from ..scripts import unreadable
from ..texts import as_texts
from . import content, totals
from .dates import time_expression
from .duplicates import find_groups
from .engine import add_view, quoted, store, table_of
from .rows import Read, read_rows

_SAMPLED_CHARACTERS = 2000  # of each text


@dataclass
class Report:
    file: str
    output: Path
    reading: Reading
    model: Callable[[], Model]
    load_head: Callable[[str], Model]
    time: str | None = None
    by: str | None = None
    period: str | None = None
    day_first: bool | None = None
    date_format: str | None = None
    sample: int = 10_000
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.output.with_name(f"{self.output.stem}-tables")

    def write(self) -> None:
        jinja2 = import_extra("jinja2", "report")
        charts = import_extra("valent.report.charts", "report")
        if is_same(self.file, str(self.output)):
            raise InputError(f"{self.output} is the input; choose another output")
        if not self.output.parent.is_dir() or self.output.is_dir():
            raise InputError(f"cannot write {self.output}: name a file in a folder that exists")
        self.model = cache(self.model)
        with tempfile.TemporaryDirectory(prefix="valent-") as work, connect() as engine:
            engine.execute(f"SET memory_limit = '320MB'; SET temp_directory = {quoted(work)}")
            read = read_rows(
                engine, self.file, self.reading, self.time, self.by, self.model, Path(work)
            )
            tables, facts = self._tables(engine, read, Path(work))
        self._write_tables(tables)
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
        )
        page = environment.get_template("page.html").render(
            {name: table.to_pylist() for name, table in tables.items()} | facts,
            report=self,
            title=Path(shown(self.file)).name,
            scored_here=read.scored_here,
            charts=_charts(charts, tables, facts["drawn"]),
            highlighted=content.highlighted(tables["examples"]["text"].to_pylist(), self.model()),
        )
        self.output.write_text(page, "utf-8", "replace")

    def _tables(
        self, engine: Any, read: Read, work: Path
    ) -> tuple[dict[str, pa.Table], dict[str, Any]]:
        moment = (
            time_expression(engine, self.day_first, self.date_format)
            if self.time
            else "NULL::TIMESTAMP"
        )
        store(
            engine,
            "timed",
            f"SELECT id, {moment} AS moment, grp, label, score, emotion FROM rows",
            work,
        )
        engine.register("clusters", pa.table(list(find_groups(read.signatures)), ["id", "cluster"]))
        leaders = "SELECT cluster, min(id) AS leader FROM clusters GROUP BY 1"
        store(
            engine,
            "copies",
            f"SELECT id, leader FROM clusters JOIN ({leaders}) USING (cluster)",
            work,
        )
        engine.unregister("clusters")
        add_view(engine, "repeats", work / "copies", "id != leader")
        sample = table_of(
            engine,
            f"""SELECT id, moment, label, score, left(text, {_SAMPLED_CHARACTERS}) AS text FROM rows
            JOIN (SELECT id, moment FROM timed ORDER BY hash(id) LIMIT {int(self.sample)})
            USING (id) WHERE text IS NOT NULL ORDER BY id""",
        )
        if not read.has_emotions:
            labels = (
                self.load_head("emotion")
                .score(as_texts(sample["text"]))
                .to_arrow(probs=False)["label"]
            )
            sample = sample.append_column("emotion", labels)
        engine.register("sample", sample)
        # A flood of copies would drown what everyone else says.
        voices = table_of(engine, "FROM sample ANTI JOIN repeats USING (id) ORDER BY id")
        voices = voices if 2 * len(voices) >= len(sample) else sample

        period = totals.choose_period(engine, self.period) if self.time else None
        aspect = self.load_head("aspect")
        tables = {
            "totals": totals.overall(engine),
            "emotions": totals.emotions(engine, "timed" if read.has_emotions else "sample", period),
            "aspects": content.aspects(engine, voices["text"], aspect, self.categories),
            "words": content.telling_words(voices),
            "examples": content.examples(engine),
            "duplicates": totals.duplicates(engine),
        }
        if self.by:
            tables["groups"] = totals.groups(engine)
        drawn = tables["groups"]["group"][: totals.DRAWN_GROUPS].to_pylist() if self.by else []
        if period:
            trend = totals.trend(engine, period, drawn)
            tables |= {"trend": trend.drop_columns("variance"), "shifts": totals.shifts(trend)}
        return tables, {
            "period": period,
            "drawn": drawn,
            "sampled": len(sample),
            "emotions_sampled": not read.has_emotions,
            "undated": engine.execute("SELECT count(*) - count(moment) FROM timed").fetchall()[0][0]
            if period
            else 0,
            "warning": unreadable(as_texts(sample["text"]).count_scripts(500), aspect.scripts),
        }

    def _write_tables(self, tables: dict[str, pa.Table]) -> None:
        self.folder.mkdir(exist_ok=True)
        for stale in {"groups", "trend", "shifts"} - tables.keys():
            (self.folder / f"{stale}.csv").unlink(missing_ok=True)
        with ExitStack() as stack:
            encoder = Encoder("csv", False, stack)
            for name, table in tables.items():
                columns = [
                    pc.round(c.cast(pa.float64()), 4) if pa.types.is_floating(c.type) else c
                    for c in table.columns
                ]
                rows = Batch(pa.table(columns, table.column_names), None)
                (self.folder / f"{name}.csv").write_bytes(
                    encoder.encode(rows, pa.table({}), True, 0)
                )


def _charts(draw: Any, tables: dict[str, pa.Table], drawn: list[str]) -> dict[str, str]:
    found = {"emotions": draw.emotions(tables["emotions"])}
    if drawn:
        found["groups"] = draw.groups(tables["groups"][:20])
    if "trend" in tables:
        found["trend"] = draw.sentiment(tables["trend"], tables["shifts"], [None])
        found["group_trend"] = drawn and draw.sentiment(tables["trend"], tables["shifts"], drawn)
    return found
