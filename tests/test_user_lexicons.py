"""Reading, editing, merging, tuning and inducing lexicons, and the other methods."""

import json
import pickle

import pytest

import valent
from strategies import written_rows
from valent import Lexicon
from valent.lexicon.terms import Term
from valent.scripts import ScriptWarning


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        return Lexicon.read(*(tmp_path / name for name in files), **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "zorpy\t2.5\nzorp off\t-3\n",
        "\ufeffWord;Score\r\n\r\nZorpy;2,5\r\nzorp off;-3\r\n;\r\n",
        'My words\n\nterm,valence\nzorpy,+2.5\n"zorp off",−3',
        "# a comment\nzorpy 2.5\nzorp off   -3\n",
        "zorpy\t1\t0.5\t[1, 1]\nzorpy\t2.5\t0.5\t[2, 3]\nzorp off\t-3\t0\t[-3, -3]\n",
    ],
)
def test_two_columns_as_people_save_them(read, content):
    lexicon = read({"words.csv": content})
    assert {term: lexicon[term] for term in lexicon} == {"zorpy": 2.5, "zorp off": -3}
    labels = lexicon.score(["Zorpy!", "not zorpy", "zorp off", "good"]).label
    assert labels.tolist() == ["positive", "negative", "negative", "neutral"]


@pytest.mark.parametrize(
    ("files", "positive", "negative"),
    [
        (
            {
                "positive-words.txt": b"; about\n\nzorpy\nna\xefve\n",
                "negative-words.txt": ";\nbl*h\n",
            },
            "naïve",
            "bl*h",
        ),
        (
            {
                "a.tff": (
                    "type=weaksubj len=1 word1=zorpy pos1=adj stemmed1=n priorpolarity=positive\n"
                    "type=strongsubj len=1 word1=blah m priorpolarity=weakneg\n"
                )
            },
            "zorpy",
            "blah",
        ),
        (
            {
                "swn.txt": (
                    "# POS\tID\na\t09999999\t0.5\t0.125\tzorpy#1 zorp_like#2\tmade up\n"
                    "n\t1\t0\t0.75\tblah#1\tx\n\t\t\t\t#\t\n"
                )
            },
            "zorp like",
            "blah",
        ),
        (
            {
                "ru.txt": (
                    "! о словаре\nзорпый, Adj, зорпый, positive, opinion \n"
                    'блахий, Adj, блахий, negative, fact, "а, б"\n'
                )
            },
            "очень зорпая",
            "не зорпое",
        ),
        (
            {
                "en.xml": (
                    '<?xml version="1.0"?>\n'
                    '<sentiment><word form="zorpy" pos="JJ" polarity="0.4" '
                    'subjectivity="0.8"/></sentiment>'
                )
            },
            "zorpily",
            "not zorpy",
        ),
        (
            {
                "lm.csv": (
                    "Word,Seq_num,Word Count,Negative,Positive\nZORPY,1,5,0,2009\n"
                    "BLAH,2,9,2009,0\nGONE,3,1,-2020,0\n"
                )
            },
            "zorpy gone",
            "blah",
        ),
        (
            {"emolex.txt": "zorpy\tjoy\t1\nzorpy\tpositive\t1\nblah\tjoy\t0\nblah\tnegative\t1\n"},
            "zorpy",
            "blah",
        ),
        (
            {
                "verb_dictionary1.11.txt": "(zorp)_#PER?#_out\t-2\n(blip)_[up|along]   3\n",
                "int_dictionary1.11.txt": "a_zorp_of\t0.3\n",
            },
            "it blipped along",
            "zorping me out",
        ),
        (
            {
                "EmotionLookupTable.txt": b"zorp*\t3\tcaf\xe9\nblah \t-4\n",
                "EmoticonLookupTable.txt": ":-z\t-1\n",
            },
            "zorpiest",
            ":-z",
        ),
    ],
)
def test_published_formats(read, tmp_path, files, positive, negative):
    lexicon = read(files)
    assert lexicon.score([positive, negative]).label.tolist() == ["positive", "negative"]
    lexicon.save(tmp_path / "model")
    for copy in (valent.load(tmp_path / "model"), pickle.loads(pickle.dumps(lexicon))):
        assert copy.score(positive) == lexicon.score(positive)


@pytest.mark.parametrize(
    "content",
    ["Word\tValence\tArousal\tDominance\nzorpy\t0.9\t0.25\t0.5\n", "zorpy\t0.8\t-0.5\t0\n"],
)
def test_dimensions(read, content):
    result = read({"vad.txt": content}).score("a zorpy day")
    assert (result.label, result.probs) == (None, None)
    assert result.values == pytest.approx({"valence": 0.8, "arousal": -0.5, "dominance": 0})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "good\t1\n\nbad\tx\n"),
        ("a.txt", "good\t1\nok\t2\nbad\n"),
        ("a.txt", "good\t1\nok\t2\nbad\tnan\n"),
        ("a.txt", b"good\t1\nok\t2\ncaf\xe9\t1\n"),
        ("a.txt", "a\tjoy\t1\nb\tjoy\t1\nc\tjoy\n"),
        ("a.tff", "type=weaksubj word1=a priorpolarity=both\n\ntype=weaksubj len=1\n"),
        ("a.xml", '<sentiment>\n<word form="a"/>\n<word form="b" polarity="x"/></sentiment>'),
        ("adj_dictionary.txt", "a\t1\nb\t2\n" + "[a|b|c|d]_" * 9 + "e\t1\n"),
    ],
)
def test_a_bad_line_is_named(read, name, content):
    with pytest.raises(valent.InputError, match=f"{name}, line 3"):
        read({name: content})


def test_socal_rules(read):
    words = "excellent\t5\ngood\t3\nsleazy\t-3\n"
    lexicon = read(
        {"adj_dictionary.txt": words, "int_dictionary.txt": "somewhat\t-0.3\nreally\t0.15\n"}
    )
    expected = {
        "really good": 3.45,
        "somewhat sleazy": -2.1 * 1.5,
        "not excellent": 1,
        "not good": -1.5,
        "it would be good": 0,
        "good and good": (3 + 1.5) / 2,
    }
    assert {text: lexicon.score(text).values["polarity"] for text in expected} == pytest.approx(
        expected
    )


def test_sentistrength_rules(read):
    lexicon = read(
        {
            "EmotionLookupTable.txt": "love*\t3\nhate\t-4\n",
            "BoosterWordList.txt": "really\t1\n",
            "NegatingWordList.txt": "zorpnt\n",
            "IdiomLookupTable.txt": "love to hate\t2\n",
        }
    )
    expected = {
        "loved it, hate you": [3, -4],
        "really lovely": [4, -1],
        "zorpnt hate": [1, -1],
        "love to hate": [2, -1],
        "haaate": [1, -5],
    }
    assert lexicon.score(list(expected)).values.tolist() == list(expected.values())


def test_edits_give_a_new_lexicon(lexicon):
    edited = lexicon.edit(
        {"Zorpy": 3, "good": -2, "awful": None},
        remove="don't like",
        negators=["nae"],
        modifiers={"fair": 1.5},
    )
    texts = ["zorpy", "good", "awful", "nae zorpy"]
    assert edited.score(texts).label.tolist() == ["positive", "negative", "neutral", "negative"]
    assert edited.score("fair zorpy").score > edited.score("zorpy").score
    assert ("dont like" in lexicon, "dont like" in edited, "zorpy" in lexicon) == (
        True,
        False,
        False,
    )
    with pytest.raises(valent.InputError, match="'x' has a value far outside"):
        lexicon.edit({"x": float("inf")})


def test_edits_on_the_command_line(cli, tmp_path):
    (tmp_path / "own.csv").write_text(
        "word,value\nzorpy,3\ngood,remove\nnae,negator\nfair,modifier 1.5\n"
    )
    cli("lexicon", "edit", "own.csv", "-o", "own")
    texts = ["-t", "fair zorpy", "-t", "good", "-t", "nae lovely"]
    direct = cli("score", "--lexicon", "own.csv", *texts).stdout
    assert direct == cli("score", "-m", "own", *texts).stdout
    assert [json.loads(line)["label"] for line in direct.splitlines()] == [
        "positive",
        "neutral",
        "negative",
    ]


def test_merging_by_vote():
    lists = [
        Lexicon.of({"a": 2, "b": 2, "c": 1}),
        Lexicon.of({"a": 1, "b": -1}, scale=1),
        Lexicon.of({"a": -1}),
    ]
    merged = Lexicon.merge(lists, votes=2)
    assert {term: merged[term] for term in merged} == {"a": 3}
    assert merged.score("not a").label != "positive"
    assert sorted(Lexicon.merge(lists)) == ["a", "c"]


def test_tuning_finds_the_band():
    lexicon = Lexicon.of({"meh": 1, "wow": 3, "hm": -1, "ugh": -3})
    texts, labels = ["meh", "wow", "hm", "ugh"], ["neutral", "positive", "Negative", "negative"]
    assert lexicon.tune(texts, labels).score(texts).label.tolist() == [
        name.lower() for name in labels
    ]


def test_induction_has_its_own_scores_under_negation():
    rows = {
        "it was zorpy": "positive",
        "it was not zorpy": "neutral",
        "it was blah": "negative",
        "it was not blah": "positive",
        "it was": "neutral",
    }
    induced = Lexicon.induce(list(rows) * 40, list(rows.values()) * 40)
    assert induced["zorpy"] > 0 > induced["blah"]
    assert induced.terms["blah"].negated > 1
    assert induced.terms["zorpy"].negated is None


def test_induction_from_seeds_and_from_real_labels():
    induced = Lexicon.induce(
        ["good and zorpy", "bad and blah"] * 20, positive=["good"], negative=["bad"]
    )
    assert induced["zorpy"] > 0 > induced["blah"]
    rows = written_rows()
    assert (
        valent.evaluate(
            Lexicon.induce(*zip(*rows[::2], strict=True)), *zip(*rows[1::2], strict=True)
        ).macro_f1
        > 0.4
    )


@pytest.mark.parametrize(
    ("language", "word", "plain", "stressed", "negated"),
    [
        ("ru", "хороший", "хорошая еда", "очень хорошая еда", "еда не хорошая"),
        ("es", "bueno", "son buenas", "son muy buenas", "no son buenas"),
        ("de", "gefallen", "es hat gefallen", "es hat sehr gefallen", "sie gefallen mir nicht"),
        ("fr", "aimer", "j'aime ça", "j'ai vraiment aimé", "je n'aime pas ça"),
    ],
)
def test_other_languages(language, word, plain, stressed, negated):
    scores = Lexicon.of({word: 2}, language=language).score([negated, plain, stressed] * 3000).score
    assert scores[-3] < 0 < scores[-2] < scores[-1]


def test_an_unknown_script_is_pointed_out(cli, lexicon):
    with pytest.warns(ScriptWarning, match="Cyrillic"):
        lexicon.score(["очень хорошо"] * 30)
    assert (
        "Cyrillic script"
        in cli("score", "-", "-m", "lexicon", stdin="очень хорошо\n".encode()).stderr
    )


@pytest.mark.parametrize(
    "content",
    [
        "word,sentiment,score\ngood,positive,2\nbad,negative,-3\n",
        "word,count,score\ngood,9,2\nbad,30,-2\n",
        "word,pos,score\ngood,adj,0.5\nbad,adj,-1\n",
        ",word,value\n0,good,2\n1,bad,-2\n",
        "score,word\n2,good\n-2,bad\n",
        "Wort;Wert\ngood;2\nbad;-2\n",
        "word,negative,positive\ngood,0,1\nbad,1,0\n",
        "English (en),Positive,Negative,Joy\ngood,1,0,1\nbad,0,1,0\n",
        "This list was made for a study.\n\ngood\tpositive\t1\nbad\tnegative\t1\n",
        "TargetWord\tAffectCategory\tFlag\ngood\tpositive\t1\nbad\tnegative\t1\n",
        "good: 2\nbad: -2\nlowkey modifier 0.7\nnae negator\n",
    ],
)
def test_other_tables(read, content):
    labels = read({"extra.csv": content}).score(["good", "bad", "very bad", "word"]).label
    assert labels.tolist() == ["positive", "negative", "negative", "neutral"]


def test_two_values_without_a_header_are_refused(read):
    with pytest.raises(valent.InputError, match=r"line 1.*two values"):
        read({"a.csv": "good,0,5\n"})


def test_files_keep_their_own_scales(read):
    lexicon = read({"a.txt": "a\t1\t0.5\t0\tzorpy#1\tx\n", "b.txt": "blah\t-5\n"})
    assert (lexicon["zorpy"], lexicon["blah"]) == (0.5, -1)


def test_a_valence_and_a_role_leave_each_other_alone(lexicon):
    edited = lexicon.edit({"no": -1, "joy": 3}, modifiers={"awful": 1.3}, remove=["👍🏽", ":-)"])
    labels = edited.score(["no good", "awful", "Joy", "👍", ":)"]).label
    assert labels.tolist() == ["negative", "negative", "positive", "neutral", "neutral"]
    assert Lexicon.of({"good": 2, "nae": Term(role="negator")}).score("not good").score < 0


def test_terms_that_read_alike_do_not_replace_each_other():
    lexicon = Lexicon.of({"good": 2, "#good": -1, "goood": -1, "@bob": -3})
    assert lexicon.score(["good", "@alice"]).label.tolist() == ["positive", "neutral"]
    spanish = Lexicon.of({"caro": -2, "cara": 1, "bueno": 2, "buenas": 0}, language="es")
    assert spanish.score(["caro", "cara", "buenos"]).codes.tolist() == [0, 2, 2]


def test_a_list_of_its_own_on_the_command_line_obeys_the_options(cli, tmp_path):
    (tmp_path / "adj_dictionary.txt").write_text("zorpy\t3\n")
    own = ["score", "--lexicon", "adj_dictionary.txt", "-t", "zorpy"]
    assert json.loads(cli(*own, "--labels", "down,flat,up").stdout)["label"] == "up"
    assert "CPU only" in cli(*own, "--device", "cuda", fails=True).stderr
    assert "--category" in cli(*own, "--category", "a=b", fails=True).stderr
