import json
import re

import numpy as np
import pytest

import counterfoil


def test_transfer_keeps_the_count_and_order_of_lines(command, edit_run):
    text = "The tea was bad.\n\nThe cake is awful. The view is poor!\n"
    lines = command("transfer", edit_run.folder.path, "--to", "Happy", input=text).stdout
    assert re.fullmatch(re.sub("bad|awful|poor", "(good|lovely|fine)", text), lines)
    found = command(
        "transfer", edit_run.folder.path, "--to", "happy", "--top", 2, "--json", input=text
    )
    first, blank, _ = json.loads(found.stdout)["rewrites"]
    assert first["confidence"] > 0.9
    assert len(first["alternatives"]) == 1
    assert blank == {"source": "", "text": "", "confidence": None, "alternatives": []}


def test_latent_encodes_to_a_new_file_only(command, train_latent, tmp_path):
    run, out = train_latent("autoencoder"), tmp_path / "codes.npy"
    command("latent", "encode", run.folder.path, "--out", out, input="the tea is bad .\n\nhm\n")
    np.testing.assert_allclose(np.load(out), run.encode(["the tea is bad .", "", "hm"]))
    assert "exists" in command("latent", "encode", run.folder.path, "--out", out, status=2).stderr


def test_a_run_without_the_capability_names_those_with_it(command, train_latent):
    error = command(
        "transfer", train_latent("autoencoder").folder.path, "--to", "x", status=2
    ).stderr
    assert "arae, controlled, edit" in error


def test_codes_can_be_moved(train_latent):
    space, ends = (
        train_latent("aae").latent,
        ["the tea is bad .", "the soup was good and the view was fine ."],
    )
    path = space.interpolate(*ends, steps=5)
    assert [path[0], path[-1]] == space.reconstruct(ends)
    moved = space.offset([ends[0], ""], "is", "was")
    assert " was " in moved[0]
    assert moved[1] == ""
    with pytest.raises(counterfoil.CounterfoilError, match="no training text"):
        space.offset(ends, "is", "zebra")


def test_pretrained_sentiment_needs_no_corpus():
    try:
        rewriter = counterfoil.load("pretrained:sentiment")
    except counterfoil.CounterfoilError as error:
        pytest.skip(str(error))
    (text,) = rewriter.transfer(["The pasta at Luigi's was terrible, and it cost $14."], "positive")
    assert re.fullmatch(r"The pasta at Luigi's was [a-z ]+, and it [a-z ]+ \$14\.", text)
    assert "terrible" not in text
