"""A bounded set of batch shapes. A CUDA graph is silently wrong on any shape but its own."""

from collections.abc import Iterator, Sequence

from .. import _core
from ..tokenizer import Encoded
from .batches import Batch, Shape, longest_first

TOKEN_COUNTS = (64, 256, 1024, 4096, 16384)


def make_buckets(longest: int, token_counts: Sequence[int] = TOKEN_COUNTS) -> list[Shape]:
    """Ordered by their longest sequence, and then by tokens."""
    limits = [limit for power in range(4, 16) if (limit := 1 << power) < longest] + [longest]
    buckets: list[Shape] = []
    for limit in limits:
        # Dummies need a token each, so each class has just enough places for its shortest texts.
        shortest = limit // 2 if buckets else min(8, limit - 1)
        counts = [tokens for tokens in token_counts if tokens >= 2 * limit]
        if not counts or counts[0] > 2 * limit:
            counts.insert(0, 2 * limit)
        buckets += [Shape(tokens, -(-tokens // shortest), limit) for tokens in counts]
    return buckets


def fill_buckets(sequences: Encoded, buckets: Sequence[Shape]) -> Iterator[Batch]:
    """The longest texts go first, and shorter ones ride along where there is room."""
    order, lengths = longest_first(sequences)
    first = 0
    while first < len(order):
        rest = lengths[first:]
        limit = next(bucket.longest for bucket in buckets if bucket.longest >= rest[0])
        # The largest bucket that is at least half full; failing that, the smallest.
        for shape in (bucket for bucket in reversed(buckets) if bucket.longest == limit):
            count = _core.fit_bucket(rest, *shape)
            # The very shortest texts fill a bucket's places long before its tokens.
            out_of_places = limit == buckets[0].longest and count < len(rest)
            if out_of_places or 2 * rest[:count].sum() >= shape.tokens:
                break
        yield Batch(order[first : first + count], shape)
        first += count
