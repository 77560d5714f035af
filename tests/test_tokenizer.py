import json
import random
from functools import cache
from itertools import pairwise

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import valent
from strategies import tricky_text

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
SETTINGS = {
    "uncased": {"lowercase": True},
    "cased": {"lowercase": False},
    "accents kept": {"lowercase": True, "strip_accents": False, "handle_chinese_chars": False},
    "cased, accents stripped": {"lowercase": False, "strip_accents": True},
}


@cache
def pair(setting):
    """Ours and theirs, over a vocabulary in which a wrong character gives a wrong id."""
    letters = [c for c in CHARACTERS[33:0x1F000] if not "\u3500" < c < "\ua000"]
    parts = ["good", "go", "ood", "not", "isn", "xxxxxxxxxxxxxxxxxxxx", "http", *letters]
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *parts,
        *(f"##{part}" for part in parts),
    ]
    theirs = tokenizers.BertWordPieceTokenizer(
        {token: i for i, token in enumerate(tokens)}, **SETTINGS[setting]
    )
    ours = valent.Tokenizer(json.loads(theirs.to_str()))
    assert ours.is_native
    return ours, theirs


def rows(encoded):
    return [encoded.ids[first:end].tolist() for first, end in pairwise(encoded.offsets)]


def assert_same_ids(setting, texts):
    ours, theirs = pair(setting)
    for text, mine, other in zip(
        texts, rows(ours.encode(texts)), theirs.encode_batch(texts), strict=True
    ):
        assert mine == other.ids, ascii(text)


@given(st.sampled_from(list(SETTINGS)), st.lists(tricky_text | st.text(), max_size=4))
def test_same_ids_as_tokenizers(isa, setting, texts):
    assert_same_ids(setting, texts * 2)  # the second time from the word cache


@pytest.mark.parametrize("setting", ["uncased", "cased"])
def test_every_character(setting):
    chosen = CHARACTERS[:0x32000] + CHARACTERS[0x32000::61] + CHARACTERS[0xDF800:0xDFA00]
    assert_same_ids(
        setting,
        [" ".join(f"a{c}b" for c in chosen[at : at + 64]) for at in range(0, len(chosen), 64)],
    )


def test_combining_marks_are_reordered_alike():
    chance, marks = (
        random.Random(0),
        "a\u0301\u0334\u034f\u200d\u302e\u1b44\u1dfa\u08d3\U0001d165\U0001d16d\U0001d15e한",
    )
    assert_same_ids("uncased", ["".join(chance.choices(marks, k=6)) for _ in range(3000)])


def test_words_around_the_length_limit():
    assert_same_ids(
        "uncased", [unit * count for unit in ("a", "é", "д", "a\x00") for count in (99, 100, 101)]
    )


def test_missing_texts_and_lone_surrogates(checkpoint):
    tokenizer = valent.Tokenizer.load(checkpoint)
    missing, blank, lone, replaced = rows(tokenizer.encode([None, "", "a\ud800", "a\ufffd"]))
    assert (missing, len(blank), lone) == ([], 2, replaced)


def test_added_words_go_through_tokenizers():
    theirs = tokenizers.BertWordPieceTokenizer(
        {token: i for i, token in enumerate(["[UNK]", "[CLS]", "[SEP]", "a"])}
    )
    theirs.add_tokens(["covid"])
    theirs.enable_truncation(3)
    ours = valent.Tokenizer(json.loads(theirs.to_str()))
    assert not ours.is_native
    assert rows(ours.encode("a COVID a a")) == [[1, 3, 4, 3, 3, 2]]
