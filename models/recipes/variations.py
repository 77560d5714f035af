"""New unlabelled texts made from known ones, on which a student can copy more of its teacher."""

import random
from collections import defaultdict

import numpy as np

from valent.training.bodies import Body

_REACH = 6  # words kept on each side of a replaced one
_FEWEST_USES = 5
_NEIGHBOURS = 4


def fragments(texts: list[str], count: int) -> list[str]:
    chance, made = random.Random(0), []
    for text in chance.sample([text for text in texts if text.count(" ") >= 11], count):
        words = text.split()
        first = chance.choice((0, chance.randrange(len(words) - 7)))
        made.append(" ".join(words[first : first + chance.randint(6, 12)]))
    return made


def with_rare_words(texts: list[str], body: Body, vocabulary: dict[str, int]) -> list[str]:
    """Puts each word that the texts seldom use in the place of two similar, common ones."""
    places = defaultdict(list)
    for words in map(str.split, texts):
        for at, word in enumerate(words):
            places[word.lower()].append((words, at))
    known = [word for word in vocabulary if word.isascii() and word.isalpha() and len(word) > 3]
    common = [word for word in known if len(places[word]) >= _FEWEST_USES]
    rare = [word for word in known if len(places[word]) < 6 * _FEWEST_USES]
    vectors = body.tensors["words"] - body.tensors["words"].mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    candidates = vectors[[vocabulary[word] for word in common]]
    chance, made = random.Random(0), []
    for word in rare:
        nearest = np.argsort(-candidates @ vectors[vocabulary[word]])[: _NEIGHBOURS + 1]
        for other in chance.sample([common[i] for i in nearest if common[i] != word], 2):
            words, at = chance.choice(places[other])
            before, after = words[max(at - _REACH, 0) : at], words[at + 1 : at + 1 + _REACH]
            made.append(" ".join([*before, word, *after]))
    return made
