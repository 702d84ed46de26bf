import functools
import gc
import os
import random
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from hypothesis import settings

import counterfoil

gc.set_threshold(200_000, 50)  # As the command does.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora. Tests that need it skip without it."""
    if "COUNTERFOIL_DATA" not in os.environ:
        pytest.skip("COUNTERFOIL_DATA does not name a folder of public corpora")
    return Path(os.environ["COUNTERFOIL_DATA"])


@pytest.fixture(scope="session")
def executable():
    return Path(sys.executable).with_name("counterfoil")


@pytest.fixture(scope="session")
def command(executable):
    """Run the installed command in a new process, and check its exit status."""

    def run(*arguments, status=0, **options):
        result = subprocess.run(
            [executable, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def sentences():
    """400 sentences in which the last word agrees with the second: cats purr, dogs bark."""
    choose = random.Random(0).choice
    kinds = {"cat": "purrs", "dog": "barks"}
    places = ["in the hall", "on a mat", "by the old door", "at home", "under my red chair"]
    manners = ["often", "never", "softly", "always", "rarely", "loudly", "just", "still"]
    return [
        f"{choose(['The', 'A', 'My', 'Your', 'One'])} {animal} {choose(places)} "
        f"{choose(manners)} {kinds[animal]}."
        for animal in ["cat", "dog"] * 200
    ]


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Where reviews keep their models, instead of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COUNTERFOIL_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(autouse=True)
def _seeded_torch():
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(0)


@pytest.fixture(scope="session")
def opinions():
    """1,200 short reviews, labelled by mood and tense. A third hold two opinions."""
    from counterfoil.corpus.texts import Corpus

    choose = random.Random(0).choice
    things = ["soup", "bread", "staff", "room", "tea", "cake", "view", "music"]
    words = {"happy": ["good", "lovely", "fine"], "sad": ["bad", "awful", "poor"]}
    rows = []
    for mood, (tense, verb) in product(list(words) * 300, [("past", "was"), ("present", "is")]):
        clauses = [f"the {choose(things)} {verb} {choose(words[mood])}" for _ in range(2)]
        when = choose(["", " today", " here", " upstairs", " outside"])
        rows.append((f"{' and '.join(clauses[: choose([1, 1, 2])])}{when} .", mood, tense))
    texts, moods, tenses = map(list, zip(*rows, strict=True))
    return Corpus(texts, {"mood": moods, "tense": tenses})


@pytest.fixture(scope="session")
def edit_run(opinions, tmp_path_factory):
    small = {"generator.width": 32, "infiller": {"embedding": 32, "width": 32}, "batch_size": 32}
    settings = {**small, "classifier.width": 16, "likelihood_epochs": 6, "likelihood.rate": 0.01}
    return counterfoil.train(
        opinions, tmp_path_factory.mktemp("edit"), method="edit", settings=settings
    )


@pytest.fixture(scope="session")
def train_latent(opinions, tmp_path_factory):
    """Train a small latent-variable method on the opinions. Equal requests share a run."""

    @functools.cache
    def train(method, labelled=False, variant="", **changes):
        small = {"generator.width": 48, "encoder": {"embedding": 24, "width": 24}, "code": 12}
        settings = {**small, "batch_size": 32, "epochs": 12, "reconstruction.rate": 0.015}
        corpus = opinions if labelled else opinions.texts
        folder = tmp_path_factory.mktemp(method + variant)
        return counterfoil.train(
            corpus, folder, method=method, tokens="word", settings=settings | changes
        )

    return train


@pytest.fixture(scope="session")
def detector_run(sentences, tmp_path_factory):
    settings = {"reader": {"embedding": 16, "width": 32}, "epochs": 25, "batch_size": 64}
    settings["detection.rate"] = 0.02
    folder = tmp_path_factory.mktemp("detector")
    return counterfoil.train(sentences, folder, method="detector", settings=settings)


@pytest.fixture(scope="session")
def tiny_encoder(opinions, tmp_path_factory):
    """The folder of an untrained BERT that knows the opinions' words."""
    import transformers

    words = sorted({word for text in opinions.texts for word in text.split()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    sizes["initializer_range"] = 0.2
    configuration = transformers.BertConfig(vocab_size=len(tokens), num_hidden_layers=1, **sizes)
    folder = tmp_path_factory.mktemp("encoder")
    transformers.BertForMaskedLM(configuration).save_pretrained(folder)
    transformers.BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    return folder
