import pytest
from hypothesis import given

from strategies import tricky_text
from tiny import using_isa
from valent.features import words


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("GROẞE Straße ΣΟΦΟΣ ＧＯＯＤ", "grosse strasse σοφοσ good"),
        ("don't don’t dont DON`T", "dont dont dont dont"),
        ("we'll it’s I'm 'quoted'", "we 'll it 's im quoted"),
        ("curry...bad.Really,bad—very", "curry ... bad . really , bad - very"),
        ("top-notch - 3.5 1,000 10:30", "top notch - 3.5 1,000 10:30"),
        ("ok:-)) :'( >:( ;P <33 ^_^ (: a[:] 5<30", "ok :) :'( >:( ;p <3 ^_^ (: a [ : ] 5 < 30"),
        ("👍🏽👍 ❤️ 🤦‍♀️ 🇬🇧🇫🇷 👨‍👩‍👧", "👍 👍 ❤ 🤦 🇬🇧 🇫🇷 👨👩👧"),
        ("#WorstDayEver #NYCFail #so_good #1", "worst day ever nyc fail so good 1"),
        ("@bob_1 see https://a.b/c?d=1), a@b.c", "@user see <url> ) , a @ b . c"),
        ("soooo goood 1000 ужасссно", "soo good 1000 ужассно"),
        ("what?! no!!! Mr. X, e.g. me", "what ?! no !! mr x , e g me"),
        ("很好。a\x00b so\xadft", "很 好 . a b soft"),
    ],
)
def test_forms(text, forms, isa):
    assert " ".join(word.form for word in words(text)) == forms


def test_kinds_and_offsets():
    text = "Né 😍 #Yay, @al :) www.x.y!"
    assert [(word.kind, text[word.start : word.end]) for word in words(text)] == [
        ("word", "Né"),
        ("emoji", "😍"),
        ("hashtag", "Yay"),
        ("clause_end", ","),
        ("mention", "@al"),
        ("emoticon", ":)"),
        ("url", "www.x.y"),
        ("sentence_end", "!"),
    ]


@pytest.mark.parametrize(
    ("text", "ends"),
    [("not\ngood", 0), ("no\nGood", 1), ("no\r\n\r\ngood", 1), ("no<br />good", 1)],
)
def test_a_wrapped_line_is_no_boundary(text, ends):
    assert sum(word.kind == "sentence_end" for word in words(text)) == ends


@given(tricky_text)
def test_each_kernel_matches_the_reference_and_offsets_are_ordered(isa, text):
    found = words(text)
    with using_isa("portable"):
        assert found == words(text)
    bounds = [0, *(offset for word in found for offset in (word.start, word.end)), len(text)]
    assert bounds == sorted(bounds)
    assert all(word.form and word.start < word.end for word in found)


@given(tricky_text)
def test_tokens_do_not_depend_on_their_place_in_a_block(text):
    forms = [word.form for word in words(text)]
    for shift in (1, 37, 63):
        assert [word.form for word in words(" " * shift + text)] == forms
