"""Damaged input to what we parse ourselves gives one of our errors, or a result that is sound.

scripts/sanitize runs these under the sanitizers, and FUZZ_EXAMPLES makes them longer.
"""

import json
import shutil
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import valent
from strategies import tricky_text
from tiny import HERE, assert_same
from valent.features import hash_texts
from valent.lexicon.rules import LANGUAGES, METHODS
from valent.lexicon.terms import ROLES, Term
from valent.texts import as_texts

STORED = sorted((HERE / "format1").iterdir())
MODELS = [valent.load(name) for name in ("lexicon", "vader", "pattern", "sentistrength", "linear")]
WORDPIECE = valent.Tokenizer.load("transformer")


def assert_sound(model, texts):
    results = model.score(as_texts(texts), "a" if model.needs_target else None)
    assert (np.abs(results.score) <= 1).all()
    assert np.isfinite(results.outputs).all()


@given(st.lists(st.binary(max_size=70) | tricky_text.map(str.encode), max_size=4).map(b"".join))
def test_any_bytes_as_a_text(data):
    texts = as_texts(pa.array([data, data[1:], data[:-1]]).view(pa.string()))
    for model in MODELS:
        assert_sound(model, texts)
        assert_same(model.score(texts.slice(1, 2)), model.score(texts)[1:2])
        assert (np.diff(model.score(texts, level="sentence").row) >= 0).all()
    assert hash_texts(texts, char_ngrams=(1, 8), pos=True, binary=True).data.max(initial=1) == 1
    assert WORDPIECE.encode(texts).ids.min() >= 0
    assert sum(texts.count_scripts(3).values()) <= 3


_PIECES = [
    "a",
    "b",
    "ab",
    "aaa",
    "Ab",
    "AB",
    "#ab",
    "a*",
    "*",
    ":)",
    "😍",
    "é",
    "l'",
    ",",
    ".",
    "!",
    "-",
    " ",
    " ",
    " ",
]
phrases = st.lists(st.sampled_from(_PIECES), max_size=30).map("".join)
numbers = st.floats(-5, 5, width=32)


@given(
    st.dictionaries(
        phrases.map(lambda text: text[:5]).filter(str.strip),
        st.builds(Term, numbers, st.sampled_from(ROLES), numbers, st.none() | numbers),
        max_size=8,
    ),
    st.sampled_from(list(METHODS)),
    st.sampled_from(LANGUAGES),
    st.lists(phrases, min_size=5, max_size=5),
)
def test_any_lexicon_on_any_text(terms, method, language, texts):
    lexicon = valent.Lexicon.of(terms, method=method, language=language)
    assert_sound(lexicon, texts)
    for text in texts:
        places = [span[:2] for span in lexicon.explain(text)] + lexicon.negation_scopes(text)
        assert all(0 <= start < end <= len(text) for start, end in places)


_CELLS = [
    *"word zorp* 1 -2 0.5 1e999 1e30 nan positive joy modifier negator".split(),  # noqa: SIM905
    *"remove ( ) [a|b] _ #PER?# a 09 zorp#1".split(),  # noqa: SIM905
    *[
        "type=weaksubj ",
        "word1=a ",
        "priorpolarity=",
        "<sentiment>",
        '<word form="a" polarity="',
        '"/>',
        "</sentiment>",
    ],
    *[
        "Word,Seq_num,Negative,Positive\n",
        "а, Adj, а, positive, ",
        "a\t09\t0.5\t0\t",
        "good\t1\n",
        *'\t\t\t\n\n\r,;" \x00',
    ],
]


@given(
    st.sampled_from(
        [
            "a.txt",
            "positive.txt",
            "verb_dictionary.txt",
            "int_dictionary.txt",
            "EmotionLookupTable.txt",
            "BoosterWordList.txt",
        ]
    ),
    st.lists(st.sampled_from(_CELLS).map(str.encode) | st.binary(max_size=2), max_size=16).map(
        b"".join
    ),
)
def test_any_lexicon_file(tmp_path_factory, name, content):
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content)
    with suppress(valent.InputError):
        assert_sound(valent.Lexicon.read(path), ["not a good word, zorpy a"])


def _places(value, path=()):
    yield path
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, inner in items:
        yield from _places(inner, (*path, key))


def _lie_in_manifest(path, data):
    manifest = holder = json.loads(path.read_text())
    *keys, last = data.draw(st.sampled_from(list(_places(manifest))[1:]))
    for key in keys:
        holder = holder[key]
    holder[last] = data.draw(
        st.sampled_from([None, 0, -1, 1, 7, 64, 2**31, 1e300, float("nan"), "", "x", [], [1], {}])
    )
    path.write_text(json.dumps(manifest))


def _lie_in_tensors(path, data):
    tensors = safetensors.numpy.load_file(path)
    name = data.draw(st.sampled_from(sorted(tensors)))
    own = tensors[name]
    lies = [
        own[:-1],
        own[:0],
        own[..., :-1],
        own.ravel(),
        own.T,
        np.concatenate([own, own]),
        own.astype(np.int8),
    ]
    tensors[name] = np.ascontiguousarray(lies[data.draw(st.integers(0, len(lies) - 1))])
    safetensors.numpy.save_file(tensors, path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.sampled_from(STORED), st.data())
def test_any_damage_to_a_model(tmp_path_factory, source, data):
    folder = shutil.copytree(source, tmp_path_factory.mktemp("damaged") / "model")
    path = folder / data.draw(
        st.sampled_from(sorted(p.relative_to(folder) for p in folder.rglob("*.*")))
    )
    if data.draw(st.booleans()) and path.suffix == ".safetensors":
        _lie_in_tensors(path, data)
    elif path.name == "manifest.json":
        _lie_in_manifest(path, data)
    else:
        path.write_bytes(
            path.read_bytes()[: data.draw(st.integers(0, 7)) * path.stat().st_size // 8]
        )
    with suppress(valent.ValentError):
        assert_sound(valent.load(folder, device="cpu"), ["not a good film", "very " * 100, ""])
    shutil.rmtree(folder)
