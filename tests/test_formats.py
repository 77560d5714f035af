"""Models saved in format 1 keep opening, and keep their results. Never rewrite them."""

import json

import numpy as np
import pytest

import valent
from tiny import HERE

EXPECTED = json.loads((HERE / "format1.json").read_text("utf-8"))


@pytest.mark.parametrize("kind", EXPECTED["outputs"])
def test_a_stored_model(kind):
    model = valent.load(HERE / "format1" / kind, device="cpu")
    results = model.score(EXPECTED["texts"], "film" if model.takes_target else None)
    np.testing.assert_allclose(results.outputs, EXPECTED["outputs"][kind], atol=5e-3)
