from collections import Counter

import numpy as np
import pytest
from hypothesis import given

import tiny
import valent
from strategies import tricky_text
from valent.features import hash_texts, words


def mix(first, second):
    product = (first ^ 0x9E3779B9FF4A7C15) * (second ^ 0xD6E8FEB86659FD93)
    return (product ^ product >> 64) & (2**64 - 1)


def hash_form(form):
    data, value = form.encode(), None
    for start in range(0, len(data), 16):
        block = mix(*(int.from_bytes(data[at : at + 8], "little") for at in (start, start + 8)))
        value = block if value is None else mix(value, block)
    return value


def reference_row(text, buckets=2**20):
    """The hash as docs/architecture.md states it."""
    hashes = [hash_form(word.form) for word in words(text)]
    return Counter(
        (value >> 32) * buckets >> 32 for value in [*hashes, *map(mix, hashes, hashes[1:])]
    )


def as_counter(row):
    assert (np.diff(row.indices) > 0).all()
    return Counter(dict(zip(row.indices.tolist(), row.data.tolist(), strict=True)))


@given(tricky_text)
def test_each_kernel_matches_the_stated_hash(isa, text):
    assert as_counter(hash_texts([text])) == reference_row(text)


@pytest.mark.parametrize("buckets", [1, 1000, 2**24])
def test_many_rows_on_several_threads(isa, buckets):
    texts = tiny.texts(600, most_words=120)
    matrix = hash_texts([None, *texts], n_features=buckets, threads=3)
    assert matrix.shape == (601, buckets)
    assert matrix[0].nnz == 0
    assert [as_counter(row) for row in matrix[1::9]] == [
        reference_row(text, buckets) for text in texts[::9]
    ]


def test_negation_marks_the_words_in_scope():
    def marks(text):
        return set((hash_texts([text], negation=True) - hash_texts([text])).indices)

    assert marks("red car") == set()
    assert marks("not red, car") == marks("never red")
    assert len(marks("not red car")) == 2


def test_character_ngrams_count_characters_not_bytes():
    def row(text):
        return hash_texts([text], ngrams=None, char_ngrams=(3, 3))

    assert row("день").sum() == row("days").sum() == 4
    assert row("playing").multiply(row("played")).sum() == 3


def test_lexicon_features_are_shared_by_words_of_one_strength():
    rows = hash_texts(["superb", "magnificent", "awful"], ngrams=None, lexicon=True)
    assert rows[0].multiply(rows[1]).sum() > 0 == rows[0].multiply(rows[2]).sum()


def test_normalize_gives_unit_rows():
    matrix = hash_texts(["a a a b", ""], normalize=True)
    np.testing.assert_allclose(matrix.multiply(matrix).sum(axis=1).A1, [1, 0], atol=1e-6)


@pytest.mark.parametrize(
    "option", [{"n_features": 0}, {"n_features": -1}, {"ngrams": (2, 1)}, {"char_ngrams": (0, 3)}]
)
def test_bad_options(option):
    with pytest.raises(valent.InputError):
        hash_texts(["a"], **option)
