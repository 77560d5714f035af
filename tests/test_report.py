import csv
import random
import shutil
from datetime import datetime, timedelta

import pytest

import valent
from strategies import written_rows
from valent.files.formats import connect
from valent.report.dates import time_expression

NASTY = '=1+1 </svg><img src=x onerror="document.title=1"> $x^$'
SPAM = "Best deals ever on watches and bags, click the link in my profile right now to win big {}"


@pytest.fixture(scope="module")
def report(tmp_path_factory, run_cli):
    """The mood falls on 1 March."""
    folder, chance, rows = tmp_path_factory.mktemp("report"), random.Random(0), []
    for text, label in written_rows("customer_posts") + written_rows("support"):
        is_late = chance.random() < (0.8 if label == "negative" else 0.3)
        day = datetime(2024, 3, 1) + timedelta(chance.randrange(90) - 90 * (not is_late))
        rows.append([text, f"{day:%d/%m/%Y}", chance.choice(["north", NASTY])])
    rows += [[SPAM.format(n), "", "north"] for n in range(25)] + [
        [f"I love it so much, {NASTY}", "", ""]
    ]
    with (folder / "in.csv").open("w") as file:
        csv.writer(file).writerows([["text", "Date", "region"], *rows])
    run_cli(
        folder,
        "report",
        "in.csv",
        "--time",
        "date",
        "--by",
        "region",
        "--period",
        "month",
        "-m",
        "linear",
        "--sample",
        300,
    )
    return folder


def table(folder, name):
    with (folder / f"report-tables/{name}.csv").open() as file:
        return list(csv.DictReader(file))


def test_the_tables(report):
    texts = [row["text"] for row in csv.DictReader((report / "in.csv").open())]
    everything, once = table(report, "totals")
    assert float(everything["mean"]) == pytest.approx(
        valent.load("linear").score(texts).score.mean(), abs=1e-4
    )
    assert int(everything["rows"]) - int(once["rows"]) == 24
    assert [row["period"][:10] for row in table(report, "shifts") if not row["group"]] == [
        "2024-03-01"
    ]
    assert (
        sum(int(row["rows"]) for row in table(report, "trend") if not row["group"])
        == len(texts) - 26
    )
    assert table(report, "duplicates")[0]["example"] == SPAM.format(0)
    assert f"'{NASTY}" in [row["group"] for row in table(report, "groups")]
    assert all(table(report, name) for name in ("aspects", "words", "examples", "emotions"))


def test_the_page_in_a_browser(report):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = (
            playwright.chromium.launch(executable_path=browser).new_context(offline=True).new_page()
        )
        requests, messages = [], []
        page.on("request", requests.append), page.on("console", messages.append)
        page.goto((report / "report.html").as_uri())
        assert (len(requests), messages, page.title()) == (1, [], "Sentiment in in.csv")
        assert page.locator("img, script").count() == 0
        assert NASTY in page.locator("#groups table").inner_text()
        assert [chart.bounding_box()["width"] > 600 for chart in page.locator("svg").all()] == [
            True
        ] * 4
        assert page.locator("#examples mark").count() > 4


def test_scores_in_the_file_are_reused(cli, tmp_path):
    (tmp_path / "in.csv").write_text(
        "text,sentiment_score,emotion_label\nawful,0.5,joy\nbad,1,joy\n"
    )
    cli("report", "in.csv")
    assert (table(tmp_path, "totals")[0]["mean"], table(tmp_path, "emotions")[0]["emotion"]) == (
        "0.75",
        "joy",
    )


def test_missing_scores_are_made_and_others_than_polarity_refused(cli, tmp_path):
    (tmp_path / "in.csv").write_text("text,sentiment_score\nawful,0.5\nbad,\n")
    assert "Warning" not in cli("report", "in.csv", "-m", "lexicon").stderr
    assert table(tmp_path, "totals")[0]["negative"] == "0.5"
    (tmp_path / "in.csv").write_text("text,sentiment_label,sentiment_score\nlate,delivery,0.9\n")
    assert "no polarity" in cli("report", "in.csv", fails=True).stderr


def moments(stamps, day_first=None, layout=None):
    engine = connect()
    engine.execute(
        "CREATE TABLE rows AS SELECT unnest(?::VARCHAR[]) AS stamp, unnest(range(?)) AS id",
        [stamps, len(stamps)],
    )
    return [
        moment
        for (moment,) in engine.execute(
            f"SELECT {time_expression(engine, day_first, layout)} FROM rows"
        ).fetchall()
    ]


def test_dates_as_people_write_them():
    days = [
        "2024-03-25",
        "2024/3/25",
        "25.03.2024",
        "25/3/24",
        "25-Mar-24",
        "March 25th, 2024",
        "25 mar 2024",
        "20240325",
        "Monday, March 25, 2024",
    ]
    assert set(moments(days)) == {datetime(2024, 3, 25)}
    times = [
        "2024-03-25T16:30:00+02:00",
        "2024-03-25 14:30",
        "3/25/2024 2:30 PM",
        "1711377000",
        "202403251430",
        "1711377000000",
        "Mon Mar 25 14:30:00 +0000 2024",
        "Mon, 25 Mar 2024 09:30:00 -0500",
        "2024-03-25T14:30:00.000Z",
    ]
    assert set(moments(times)) == {datetime(2024, 3, 25, 14, 30)}
    assert (
        moments(["03/04/2024"], day_first=False)
        == moments(["it's 2024 064"], layout="it's %Y %j")
        == [datetime(2024, 3, 4)]
    )


@pytest.mark.parametrize(
    ("stamps", "cause"),
    [
        (["03/04/2024"], "day-first or month-first"),
        (["13/04/2024", "04/13/2024"], "mix"),
        (["2024-01-01", "soon"], "'soon' in row 2"),
        (["2024-02-31"], "row 1"),
        (["24-03-25"], "start with the year"),
    ],
)
def test_unclear_dates_give_a_message(stamps, cause):
    with pytest.raises(valent.InputError, match=cause):
        moments(stamps)
