import csv
import datetime
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiny
import valent
from valent.files import delimited, places, reading
from valent.files.formats import Reading
from valent.files.job import Job

CLEAN = 'id,text\n007,good\n008,"bad, ""very""\nbad"\n009,\n010,NA\n'
SCORED = [
    ["007", "good", "positive"],
    ["008", 'bad, "very"\nbad', "negative"],
    ["009", "", ""],
    ["010", "NA", "neutral"],
]


@pytest.fixture
def run(tmp_path, lexicon):
    def run(content, name="in.csv", output="out.csv", **options):
        if content is not None:
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        named = {
            "column": "column",
            "input_format": "kind",
            "encoding": "encoding",
            "sheet": "sheet",
        }
        reading = Reading(**{named[key]: options.pop(key) for key in named.keys() & options.keys()})
        job = Job([str(tmp_path / name)], str(tmp_path / output), reading, **options)
        job.check()
        job.run(lexicon, run.messages.append)
        return tmp_path / output

    run.messages = []
    return run


def rows(path, **dialect):
    csv.field_size_limit(2**30)
    with path.open(newline="", encoding="utf-8") as file:
        return [row[:-1] for row in csv.reader(file, **dialect)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("id,", "id;")
        .replace("7,", "7;")
        .replace("8,", "8;")
        .replace("9,", "9;")
        .replace("10,", "10;"),
        CLEAN.replace("text\n", "text\r\n").replace("good\n", "good\r"),
        CLEAN.replace("good\n", "good\n\n  \n"),
        CLEAN.replace("text", " TEXT "),
        "Survey results\n\n" + CLEAN,
        "Survey results,\n,\n" + CLEAN,
        "Text\n" + CLEAN,
        "Exported,2024-01-01\nBy,me\n\n" + CLEAN,
    ],
)
def test_a_file_as_people_save_it(run, content):
    assert rows(run(content, column="text"))[1:] == SCORED


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_must_be_named(run, encoding):
    content = "text\ncafé wasn’t good\n".encode(encoding)
    with pytest.raises(valent.InputError, match="--encoding"):
        run(content)
    assert rows(run(content, encoding=encoding))[1] == ["café wasn’t good", "negative"]


def test_one_column_keeps_blank_lines_and_other_separators(run):
    assert rows(run("text\ngood; fine\n\nbad; poor\nnice; so\n"))[1:] == [
        ["good; fine", "positive"],
        ["", ""],
        ["bad; poor", "negative"],
        ["nice; so", "positive"],
    ]


def test_bare_quotes_in_tab_separated_text(run):
    output = run('id\ttext\n1\t"Great film\n2\ta "bad" one\n3\t"So" good\n', "in.tsv", "out.tsv")
    assert [row[1] for row in rows(output, delimiter="\t")[1:]] == [
        '"Great film',
        'a "bad" one',
        '"So" good',
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,text\n1,good\n2,bad,extra\n3,ok\n", "line 3 is malformed: it has 3 cells"),
        ('id,text\n1,"a\nb"\n2\n3,ok\n', "line 4 is malformed: it has 1 cells"),
        ('id,text\n1,ok\n2,"open\n3,lost\n4,"x"\n', "line 3 is malformed: a cell opens"),
        ('id,text\n1,"open\n2,lost\n', "line 2 is malformed: a cell opens"),
        ("id,blurb\n1,review\n2,text\n", "choose with --column from: 'id', 'blurb'"),
        ("text,sentiment_label\na,b\n", "--prefix"),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_named_and_leaves_no_output(run, tmp_path, content, cause):
    with pytest.raises(valent.InputError, match=cause):
        run(content)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


cells = st.text('ab,"\r\n é', max_size=6)


@given(st.lists(st.tuples(cells, cells), max_size=12), st.integers(1, 9))
def test_rows_survive_any_cut_into_pieces(table, size):
    written = io.StringIO(newline="")
    csv.writer(written).writerows(table)
    body = written.getvalue().encode()
    head = b"id,text\r\n" + (b"1," + b"a" * 20_000 + b"\r\n") * 14
    chunks = iter(
        [(head, None), *((body[at : at + size], None) for at in range(0, len(body), size))]
    )
    read = pa.concat_tables(
        batch.rows for batch in delimited.read_delimited(chunks, Reading("text")).batches
    )
    assert [(row["id"] or "", row["text"] or "") for row in read[14:].to_pylist()] == table


def test_many_pieces_a_huge_cell_and_nuls(run, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_BYTES", 100_000)
    lines = [f"{number},go\0od" for number in range(30_000)]
    lines[20_000] = "20000," + "bad " * 2_500_000
    found = rows(run("id,text\n" + "\n".join(lines)))[1:]
    assert [",".join(row[:2]) for row in found] == lines
    assert found[20_000][2] == "negative"


def test_cells_that_a_spreadsheet_would_run_are_escaped(run):
    risky, safe = (
        ["=1+1", "+SUM(A1)", "@SUM(1)", "-2+cmd|x!A0"],
        ["@bob hi (there)", "-5", "- good", "+44 20"],
    )
    content = "\n".join(["text", *risky, *safe])
    assert [row[0] for row in rows(run(content))[1:]] == ["'" + cell for cell in risky] + safe
    assert "escaped 4 cells" in run.messages[-1]
    assert [row[0] for row in rows(run(content, verbatim=True))[1:]] == risky + safe


def test_odd_headers_pass_through(run):
    assert rows(run(",a,a,text\n0,1,2,good\n"))[0] == ["", "a", "a", "text", "sentiment_label"]
    assert rows(run("id,text\n")) == [["id", "text", "sentiment_label"]]


def test_json_lines_pass_through_as_written(run):
    lines = [
        '{"id": 12345678901234567890, "text": "good \\ud83d", "x": 1.50}',
        '{"late": [1, {"a": null}]}',
        "{}",
    ]
    written = run("\n".join(lines) + "\n\n", "in.jsonl", "out.jsonl").read_text().splitlines()
    assert [new.startswith(old[:-1]) for old, new in zip(lines, written, strict=True)] == [True] * 3
    assert [json.loads(line)["sentiment_label"] for line in written] == ["positive", None, None]
    assert rows(run(None, "in.jsonl")) == [
        ["id", "text", "x", "late", "sentiment_label"],
        ["12345678901234567890", "good \\ud83d", "1.5", "", "positive"],
        ["", "", "", '[1, {"a": null}]', ""],
        [""] * 5,
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": 5}', "row 2 holds a value of type int"),
        ("{oops", "line 2 is malformed: it is not JSON"),
        ("[1]", "line 2 is malformed: it is not a JSON object"),
    ],
)
def test_bad_json_lines(run, line, cause):
    with pytest.raises(valent.InputError, match=cause):
        run('{"text": "ok"}\n' + line, "in.jsonl", "out.jsonl")


def test_parquet_keeps_its_types(run, tmp_path):
    table = pa.table(
        {
            "n": [2**62, None],
            "day": [datetime.date(2020, 1, 2)] * 2,
            "tags": [["a"], []],
            "review": ["good", None],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    scored = pq.read_table(run(None, "in.parquet", "out.parquet", probs=True))
    assert scored.select(table.column_names) == table
    assert scored["sentiment_label"].to_pylist() == ["positive", None]
    assert scored.column_names[-1] == "sentiment_prob_positive"
    first = json.loads(run(None, "in.parquet", "out.jsonl").read_text().splitlines()[0])
    assert (first["n"], first["day"], first["tags"]) == (2**62, "2020-01-02", ["a"])
    with pytest.raises(valent.InputError, match="column 'n', row 1 holds a number"):
        run(None, "in.parquet", column="n")


def test_text_lines(run):
    assert rows(run('good, "really"\r\n\r\nbad\u2028day', "in.txt"))[1:] == [
        ['good, "really"', "positive"],
        ["", ""],
        ["bad\u2028day", "negative"],
    ]


def test_the_input_is_never_overwritten(run):
    with pytest.raises(valent.InputError, match="also an input"):
        run(CLEAN, output="in.csv")


@pytest.mark.parametrize("suffix", ["gz", "zst"])
def test_compressed_files(run, suffix):
    run(CLEAN, output=f"once.jsonl.{suffix}", prefix="first")
    assert [row[:3] for row in rows(run(None, f"once.jsonl.{suffix}"))[1:]] == SCORED


def test_json_numbers_keep_a_type_that_holds_them(run):
    content = (
        '{"text": "a", "stars": 4, "id": 1}\n{"text": "b", "stars": 4.5, "id": 9007199254740993}'
    )
    table = pq.read_table(run(content, "in.jsonl", "out.parquet"))
    assert table.select(["stars", "id"]).to_pydict() == {"stars": [4, 4.5], "id": [1, 2**53 + 1]}


def test_one_column_with_a_title_or_many_semicolons(run):
    assert rows(run("Survey\n\ntext\ngood\n"))[1:] == [["good", "positive"]]
    assert rows(run("text\n" + "good; fine\n" * 9))[1:] == [["good; fine", "positive"]] * 9


def test_rejects_get_the_malformed_rows_and_the_summary_counts_all(run, tmp_path):
    content = 'id,text\n1,"good\nday"\n\n2,a,b\n3,"open\n4,"bad"\n2,a,b\n5,\n6,"never closed'
    found = rows(run(content, rejects=str(tmp_path / "rejects.jsonl")))
    assert [row[0] for row in found] == ["id", "1", "4", "5"]
    rejects = map(json.loads, (tmp_path / "rejects.jsonl").read_text().splitlines())
    assert [(each["line"], each["row"]) for each in rejects] == [
        (5, "2,a,b"),
        (6, '3,"open'),
        (8, "2,a,b"),
        (10, '6,"never closed'),
    ]
    assert "positive 33.3%" in run.messages[-3]
    assert run.messages[-2:] == [
        "skipped 1 blank lines",
        f"set 4 malformed rows aside in {tmp_path / 'rejects.jsonl'}",
    ]


def test_rejected_json_lines_are_reported_once(run, tmp_path):
    assert (
        len(rows(run('{"text": "a"}\noops\n', "in.jsonl", rejects=str(tmp_path / "rejects")))) == 2
    )
    assert json.loads((tmp_path / "rejects").read_text())["line"] == 2


@pytest.mark.parametrize("suffix", ["tsv", "json", "jsonl", "parquet", "arrow", "xlsx", "json.gz"])
def test_every_format_is_read_as_it_was_written(run, suffix):
    run(CLEAN, output=f"once.{suffix}", prefix="first")
    assert [row[:3] for row in rows(run(None, f"once.{suffix}"))[1:]] == SCORED


def test_a_json_array_of_strings(run):
    scored = json.loads(run('["good", null]', "in.json", "out.json").read_text())
    assert [(each["text"], each["sentiment_label"]) for each in scored] == [
        ("good", "positive"),
        (None, None),
    ]


def test_xlsx_keeps_types_and_text_stays_text(run, tmp_path):
    book = openpyxl.Workbook()
    day, texts = datetime.datetime(2024, 2, 1, 9, 30), ["=1+1", "<r>good</r>", "http://a.b"]
    for row in (
        ["Survey"],
        [],
        ["n", "code", "when", "Comment"],
        *([7, "007", day, text] for text in texts),
    ):
        book.active.append(row)
    book.active["D4"].data_type = "s"
    book.save(tmp_path / "in.xlsx")
    written = list(openpyxl.load_workbook(run(None, "in.xlsx", "out.xlsx")).active.rows)[1:]
    assert [[cell.value for cell in row[:4]] for row in written] == [
        [7, "007", day, text] for text in texts
    ]
    assert {row[3].data_type for row in written} == {"s"}

    book.create_sheet("more").append(["text"])
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(valent.InputError, match="--sheet from: 'Sheet', 'more'"):
        run(None, "in.xlsx")
    assert rows(run(None, "in.xlsx", sheet="more")) == [["text", "sentiment_label"]]
    with pytest.raises(valent.InputError, match="32,767"):
        run("text\n" + "a" * 40_000, output="out.xlsx")


@pytest.mark.parametrize(
    "pattern", ["{}/data", "{}/data/**/*.csv", "file://{}/data", "file://{}/data/*.csv"]
)
def test_folders_globs_and_urls(tmp_path, lexicon, pattern):
    for name, text in {
        "b c.csv": "bad",
        "a/z.csv": "good",
        "_SUCCESS": "",
        "out.csv": "stale",
    }.items():
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).write_text(f"text\n{text}\n")
    job = Job(
        [pattern.format(tmp_path)], pattern.partition("{")[0] + str(tmp_path / "data/out.csv")
    )
    job.check()
    job.run(lexicon, print)
    assert rows(tmp_path / "data/out.csv")[1:] == [["good", "positive"], ["bad", "negative"]]


def test_a_urls_keys_are_not_shown():
    assert places.shown("s3://key:secret@bucket/a.csv?token=x") == "s3://bucket/a.csv"


def test_repeated_texts_go_through_a_transformer_once(tmp_path, bert, monkeypatch):
    model, texts = valent.load(bert), tiny.texts(900) * 3
    expected, seen, score = model.score(texts).label.tolist(), [], model.score
    monkeypatch.setattr(model, "batch_tokens", 100)
    monkeypatch.setattr(
        model, "score", lambda column, *_: seen.append(len(column)) or score(column)
    )
    (tmp_path / "in.txt").write_text("\n".join(texts) + "\n", "utf-8")
    Job([str(tmp_path / "in.txt")], str(tmp_path / "out.csv")).run(model, print)
    assert sum(seen) == len(set(texts))
    assert [row[1] for row in rows(tmp_path / "out.csv")[1:]] == expected


@pytest.mark.parametrize("separator", ";|\t")
def test_a_title_above_another_separator(run, separator):
    content = "Survey, spring\n" + 'text~id\ngood, "very"~1\n"bad, sadly"~2\n'.replace(
        "~", separator
    )
    second = '"bad, sadly"' if separator == "\t" else "bad, sadly"  # bare quotes make TSV literal
    assert [row[0] for row in rows(run(content))[1:]] == ['good, "very"', second]


def test_bad_bytes_far_into_a_file(run, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_BYTES", 100_000)
    with pytest.raises(valent.InputError, match="not valid utf-8"):
        run(b"text\n" + b"good\n" * 100_000 + b"caf\xe9\n")


def test_views_and_narrow_dictionaries_from_several_files(tmp_path, lexicon):
    for part in "ab":
        shops = pa.array([f"{part}{n}" for n in range(100)]).dictionary_encode()
        texts = pa.array(["Good. Bad."] * 100, pa.string_view())
        table = pa.table({"text": texts, "shop": shops.cast(pa.dictionary(pa.int8(), pa.string()))})
        with pa.ipc.new_file(tmp_path / f"{part}.arrow", table.schema) as writer:
            writer.write_table(table)
    Job([f"{tmp_path}/*.arrow"], f"{tmp_path}/out.parquet", level="sentence").run(lexicon, print)
    assert len(set(pq.read_table(tmp_path / "out.parquet")["shop"].to_pylist())) == 200


def test_azure_containers_are_told_apart():
    assert not places.is_same("abfs://raw@shop.example/a.csv", "abfs://done@shop.example/a.csv")
    assert places.shown("abfs://raw:secret@shop.example/a.csv") == "abfs://raw@shop.example/a.csv"


def test_nanoseconds_reach_a_workbook(cli, tmp_path):
    times = {"whole": [1_700_000_000 * 10**9], "fine": [1_700_000_000_123_456_789]}
    columns = {name: pa.array(values, pa.timestamp("ns")) for name, values in times.items()}
    pq.write_table(pa.table({"text": ["good"], **columns}), tmp_path / "in.parquet")
    cli("score", "in.parquet", "-o", "out.xlsx", "-m", "lexicon")
    _, whole, fine, *_ = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert (whole.is_date, fine.value) == (True, "2023-11-14 22:13:20.123456789")
