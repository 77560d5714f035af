"""Writes cpp/text/unicode_data.inc. Needs `regex`, `unicodedata2` and `tokenizers`.

The tables are committed because they decide the feature hash, which must not vary with the Python
that builds the package. The WordPiece properties are probed from `tokenizers`, whose own Unicode
tables are of mixed age.
"""

import textwrap
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path

import regex
import unicodedata2
from tokenizers import normalizers, pre_tokenizers

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
HANGUL = range(0xAC00, 0xD7A4)  # decomposed by formula

# In the order of CharClass in unicode.hpp, after kSymbol. The first match wins.
WORD_CLASSES = [
    r"[\p{White_Space}\p{Cc}\u200b]",
    r"[\p{Cf}\p{Variation_Selector}\p{Emoji_Modifier}\u20e3]",
    r"['\u2019\u2018\u02bc\u00b4`\uff07]",
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}]",
    r"[\p{Han}\p{Hiragana}]",
    r"[\p{Lu}\p{Lt}]",
    r"[\p{L}\p{M}\p{N}]",
    r"\p{Sentence_Terminal}",
    r"[\p{Terminal_Punctuation}\u2012-\u2015\u2026]",
]
WORD_CLASS = regex.compile("|".join(f"({pattern})" for pattern in WORD_CLASSES))


def bert_step(**step: bool) -> Callable[[str], str]:
    off = dict.fromkeys(("clean_text", "handle_chinese_chars", "strip_accents", "lowercase"), False)
    return normalizers.BertNormalizer(**off | step).normalize_str


clean, pad_chinese = bert_step(clean_text=True), bert_step(handle_chinese_chars=True)
strip_accents, lower = bert_step(strip_accents=True), bert_step(lowercase=True)
decompose = normalizers.NFD().normalize_str
split = pre_tokenizers.BertPreTokenizer().pre_tokenize_str


def fold(char: str) -> str:
    is_full_width = "\uff01" <= char <= "\uff5e"
    return (unicodedata2.normalize("NFKC", char) if is_full_width else char).casefold()


def combining_class(char: str) -> int:
    rank = unicodedata2.combining(char)
    probe = "\u0301" + char if rank == 1 else char + "\u0334"
    return rank if rank and decompose(char) == char and decompose(probe) != probe else 0


def properties(char: str) -> int:
    match = WORD_CLASS.match(char)
    pieces = len(split(f"a{char}a"))
    flags = (  # in the order of CharFlag in unicode.hpp
        fold(char) != char,
        clean(char) == "",
        pieces == 2,
        pieces == 3,
        pad_chinese(char) != char,
        decompose(char) != char,
        strip_accents(char) == "",
        lower(char) != char,
        combining_class(char) != 0,
    )
    return (match.lastindex if match else 0) | sum(f << bit for bit, f in enumerate(flags, 4))


def array(declaration: str, items: Iterable[Iterable[int]]) -> str:
    body = " ".join("{" + ",".join(f"{number:#x}" for number in item) + "}," for item in items)
    return f"constexpr {declaration}[] = {{\n{textwrap.fill(body, 100)}\n}};\n"


def mapping(name: str, convert: Callable[[str], str]) -> str:
    changed = (char for char in CHARACTERS if convert(char) != char and ord(char) not in HANGUL)
    rows = ([ord(char), *map(ord, convert(char))] for char in changed)
    return array(f"Mapping {name}", ([*row, 0, 0, 0][:5] for row in rows))


def main() -> None:
    runs = ((ord(next(run)), value) for value, run in groupby(CHARACTERS, properties))
    ranks = ((ord(char), combining_class(char)) for char in CHARACTERS if combining_class(char))
    tables = [
        "// Written by tools/generate_unicode.py from Unicode data (see NOTICE). Do not edit.\n",
        array("Run kRuns", runs),
        array("Run kCombiningClasses", ranks),
        mapping("kFolds", fold),
        mapping("kLowers", lower),
        mapping("kDecompositions", decompose),
    ]
    (Path(__file__).parent.parent / "cpp/text/unicode_data.inc").write_text("".join(tables))


if __name__ == "__main__":
    main()
