import json

import numpy as np
import pytest

import counterfoil
from counterfoil import CounterfoilError
from counterfoil.runs.scoring import bases_of
from counterfoil.runs.votes import Vote


@pytest.fixture(scope="module")
def trained(sentences, tmp_path_factory):
    return counterfoil.train(sentences, tmp_path_factory.mktemp("run"), epochs=4)


@pytest.fixture
def exported(trained, tmp_path):
    trained.export(tmp_path / "shared")
    return counterfoil.load(tmp_path / "shared")


def test_no_text_is_in_the_copy(command, trained, sentences, tmp_path):
    trained.votes.add(Vote(sentences[0], "a sample", fooled=False))
    result = command("export", trained.folder.path, "--out", tmp_path / "copy", "--json")
    names = ["metrics.jsonl", "run.json", "summary.json", "tokeniser.json", "weights.safetensors"]
    assert json.loads(result.stdout)["files"] == names
    content = b"".join((tmp_path / "copy" / name).read_bytes() for name in names)
    assert not any(text.encode() in content for text in sentences)
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


@pytest.mark.parametrize("method", ["ngram", "relgan", "softmax-gan", "nvdm", "arae", "edit"])
def test_the_copy_does_what_the_run_does(opinions, tmp_path, method):
    run = counterfoil.train(opinions.select(range(200)), tmp_path / "run", method=method, epochs=1)
    run.export(tmp_path / "copy")
    copy, texts = counterfoil.load(tmp_path / "copy"), opinions.texts[:9]
    uses = {
        "sample": lambda each: each.sample(9, seed=0),
        "transfer": lambda each: each.transfer(texts, "sad"),
        "topics": lambda each: each.latent.topics(),
    }
    assert any(map(run.can, uses))
    assert all(use(copy) == use(run) for name, use in uses.items() if run.can(name))
    for basis in bases_of(run):
        assert np.array_equal(copy.score(texts, by=basis), run.score(texts, by=basis))


def test_what_needs_the_text_says_so(exported):
    with pytest.raises(CounterfoilError, match="needs the training text"):
        exported.sample(novel=True)
    with pytest.raises(CounterfoilError, match="needs the training text"):
        counterfoil.train(None, exported.folder.path, resume=True, epochs=9)
    with pytest.raises(CounterfoilError, match="Give --train"):
        counterfoil.review(exported, quick=True)


def test_a_copy_is_reviewed_against_its_own_corpus_and_no_other(exported, trained, sentences):
    with pytest.raises(CounterfoilError, match="is not the corpus"):
        counterfoil.review(exported, quick=True, train=sentences[1:])
    found, expected = (
        counterfoil.review(run, quick=True, train=sentences) for run in (exported, trained)
    )
    assert found.subjects[0]["copying"].summary == expected.subjects[0]["copying"].summary


def test_nothing_is_overwritten(trained, exported):
    for target in (trained.folder.path, exported.folder.path, exported.folder.path / "run.json"):
        with pytest.raises(CounterfoilError, match="not an empty folder"):
            trained.export(target)
