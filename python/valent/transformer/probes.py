"""A few texts on which a faster form of a model is held against the exact one."""

import numpy as np

from .backend import Logits

# Many are mixed or mild on purpose: rounding shows near a decision boundary, and hides far from it.
_SHORT = (
    "The kettle boils quickly and looks lovely on the counter.",
    "Worst customer service I have ever had to deal with.",
    "The meeting has been moved to room 4 on Thursday.",
    "It's fine, I suppose, though I expected a little more.",
    "Not bad at all for the money.",
    "Good acting, thin plot, and twenty minutes too long.",
    "@sam are you coming to the match tomorrow? http://example.com/a1B2",
    "well that went about as well as expected lol",
    "I can't say that I disliked it.",
    "Shares closed 2.4% lower after the company cut its forecast.",
    "The patch fixes the crash but the tests are slower now.",
    "sooo tired but what a night 😍🎉 #worthit",
    "ok",
    "Why does the app ask me to log in every single time?",
    "A strange, slow, occasionally beautiful film.",
    "The parcel came a day late; nothing was broken.",
    "Please send the invoice to our new address.",
    "THIS IS EXACTLY WHAT I NEEDED!!!",
    "Rain is likely in the north, with sunny spells later.",
    "They tried hard. It just wasn't enough.",
    "Das Essen war ordentlich, der Service eher langsam.",
    "La habitación era pequeña pero muy limpia.",
    "Le film n'est pas mauvais, sans plus.",
    "Доставка быстрая, но коробка была помята.",
    "The senator said the bill may reach a vote by March.",
    "I miss the old version, although this one is faster.",
    "Oh good, another update.",
    "You get what you pay for.",
    "half of me wants to go and half of me wants to sleep",
    "The battery lasts about six hours.",
    "Nobody complained, which is something.",
    "It does the job, barely.",
)
PROBE_TEXTS = (*_SHORT, " ".join(_SHORT[3:10]), " ".join(_SHORT[13:20] + _SHORT[24:]))
_NARROWEST_STATE = 64


def drift(logits: Logits, exact: Logits) -> float:
    """The change in the logits as a share of their size, leaving out what a softmax ignores."""
    is_state = exact.shape[1] >= _NARROWEST_STATE  # which goes to a head, and not to a softmax

    def size(values: Logits) -> float:
        return float(
            np.linalg.norm(values if is_state else values - values.mean(axis=1, keepdims=True))
        )

    share = size(logits - exact) / max(size(exact), 1e-6)
    return share if np.isfinite(share) else np.inf
