"""Runs as version 0.1.0 wrote them. The archive is never remade: a new format adds another.

It holds a tiny run, on 48 made-up sentences, of each method but the three whose fixed tables are
large: `leakgan`, `maskgan` and `detector`.
"""

import tarfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import counterfoil

ARCHIVE = Path(__file__).with_name("format-1.tar.xz")
with tarfile.open(ARCHIVE) as archive:
    KEPT = [member.name for member in archive if member.isdir()]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("format-1"), filter="data")
    return folder


@pytest.mark.parametrize("method", KEPT)
def test_a_run_of_format_1_opens_scores_as_it_did_and_trains_on(folders, method):
    run = counterfoil.load(folders / method, device="cpu")
    texts, before = run.splits.test.texts, run.summary
    saved = load_file(folders / method / "weights.safetensors")
    torch.testing.assert_close(dict(run.model.state_dict()), saved, rtol=0, atol=0)
    if before.test_nll_per_token:
        found = -run.log_likelihood(texts).sum() / len(run.encode_tokens(texts).tokens)
        # A bound on a likelihood is itself sampled.
        error = 0.05 if run.can("encode") else 1e-4
        assert found == pytest.approx(before.test_nll_per_token, rel=error)
    if method != "ngram":
        epochs = 150 if method == "guided" else 9  # One round of its pools is many epochs here.
        longer = counterfoil.train(None, folders / method, resume=True, epochs=epochs)
        assert longer.summary.weights.rounds > before.weights.rounds
