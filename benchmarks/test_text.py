"""The lexicon, the hashed features and WordPiece."""

import json

import pytest
import tokenizers
from sklearn.feature_extraction.text import HashingVectorizer
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import valent
from valent.features import hash_texts
from valent.sources import TOKENIZER_FILES, find_folder
from valent.tokenizer import read_spec
from valent.transformer.batches import Batch
from valent.transformer.buckets import fill_buckets, make_buckets

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SIZES = {"tweets": 12_000, "imdb": 1_000}
both_corpora = pytest.mark.parametrize("name", SIZES)


def each(score, texts):
    for text in texts:
        score(text)


@both_corpora
@pytest.mark.parametrize("system", ["vaderSentiment", "valent, a list", "valent, one per call"])
def test_lexicon(race, corpus, name, system):
    texts, model, analyzer = (
        corpus(name, SIZES[name]),
        valent.load("lexicon"),
        SentimentIntensityAnalyzer(),
    )
    run, rounds = {
        "vaderSentiment": (lambda: each(analyzer.polarity_scores, texts), 3),
        "valent, a list": (lambda: model.score(texts), 100),
        "valent, one per call": (lambda: each(model.score, texts), 30),
    }[system]
    race(f"lexicon, {name}", system, run, len(texts), rounds)


def test_the_lexicon_in_turns_with_vader(corpus, in_turns, note):
    texts, model = corpus("tweets", SIZES["tweets"]), valent.load("lexicon")
    theirs = SentimentIntensityAnalyzer().polarity_scores
    ratio = 20 * in_turns(lambda: each(theirs, texts), lambda: each(model.score, [texts] * 20), 11)
    note(f"lexicon, a list of tweets, in turns with vaderSentiment: {ratio:.0f}x")
    assert ratio > 1


@both_corpora
@pytest.mark.parametrize("system", ["HashingVectorizer", "valent"])
def test_hashing(race, corpus, name, system):
    texts = corpus(name, SIZES[name])
    peer = HashingVectorizer(ngram_range=(1, 2), norm=None, alternate_sign=False)
    run, rounds = (hash_texts, 50) if system == "valent" else (peer.transform, 5)
    race(f"hashed 1- and 2-grams, {name}", system, lambda: run(texts), len(texts), rounds)


def hub_tokenizer():
    return tokenizers.Tokenizer.from_str(
        json.dumps(read_spec(find_folder(DISTILBERT, None, TOKENIZER_FILES)))
    )


@both_corpora
@pytest.mark.parametrize("system", ["nanotoken", "valent"])
def test_wordpiece_on_unseen_text(race, corpus, name, system):
    """Both remember words, so each round has a new tokenizer, warmed on texts of its own."""
    texts = corpus(name, {"tweets": 12_000, "imdb": 4_000}[name])
    warming, unseen, source = (
        texts[::4],
        [text for i, text in enumerate(texts) if i % 4],
        hub_tokenizer(),
    )

    def setup():
        encode = (
            valent.Tokenizer.load(DISTILBERT).encode
            if system == "valent"
            else pytest.importorskip("nanotoken").Tokenizer(source).encode_batch
        )
        encode(warming)
        return (encode, [text.encode().decode() for text in unseen]), {}

    race(f"WordPiece, {name}", system, lambda encode, fresh: encode(fresh), len(unseen), 15, setup)


@pytest.mark.parametrize("system", ["tokenizers", "valent"])
def test_host_side_of_the_gpu_pipeline(race, corpus, system):
    texts, buckets = corpus("tweets", SIZES["tweets"]), make_buckets(512)
    model, peer = valent.load(DISTILBERT, device="cpu"), hub_tokenizer()

    def host_side():
        sequences, _ = model.encoder.windows(texts)
        return [Batch.packed(batch, sequences) for batch in fill_buckets(sequences, buckets)]

    run, rounds = (
        (host_side, 50) if system == "valent" else (lambda: peer.encode_batch_fast(texts), 7)
    )
    race("tokenize, bucket and pack, tweets", system, run, len(texts), rounds)
