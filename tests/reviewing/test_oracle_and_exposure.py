import random

import numpy as np
import pytest
import torch

import counterfoil
from counterfoil.corpus.oracle import oracle_losses, oracle_texts
from counterfoil.methods.mle import MLE
from counterfoil.reviewing.checks import exposure, oracle
from counterfoil.reviewing.evidence import Evidence
from counterfoil.reviewing.models import Means
from counterfoil.reviewing.subjects import Subject


def test_the_oracle_scores_as_it_samples():
    texts = oracle_texts(1000)
    assert oracle_losses(texts)[0].mean() / 20 == pytest.approx(5.7, abs=0.5)
    firsts = np.exp(-oracle_losses(list(map(str, range(5000))))[0])
    assert firsts.sum() == pytest.approx(1, abs=1e-3)
    likeliest = set(np.argsort(-firsts)[:20].tolist())
    share = np.mean([int(text.split()[0]) in likeliest for text in texts])
    assert share == pytest.approx(firsts[list(likeliest)].sum(), abs=0.05)


def test_the_oracles_figure_stands_beside_variety():
    texts = list(oracle_texts(1000))
    evidence = Evidence(texts[:400], texts[400:700])
    shuffled = [" ".join(random.Random(0).sample(text.split(), 20)) for text in texts[700:]]
    best = [texts[np.argmin(oracle_losses(texts)[0])]] * 300
    subjects = [evidence.prepare(Subject("", each)) for each in (texts[700:], shuffled, best)]
    assert oracle.CHECK.applies(subjects[0], evidence)
    assert not oracle.is_the_oracles(Evidence(shuffled, []))
    real, unlikely, collapsed = (oracle.CHECK.run(each, evidence, 0.01) for each in subjects)
    assert (real.verdict, unlikely.verdict, collapsed.verdict) == ("pass", "fail", "fail")
    assert "bought with variety" in collapsed.summary


def test_exposure_catches_a_model_that_is_lost_after_its_own_words(write, tmp_path, monkeypatch):
    settings = {"generator.width": 32, "likelihood.rate": 0.02}
    run = counterfoil.train(
        write(1000, 0), tmp_path, test=write(300, 1), tokens="word", epochs=8, settings=settings
    )
    evidence = Evidence(
        run.splits.train.texts, run.splits.test.texts, runs=[run], means=Means(quick=True)
    )
    assert evidence.models.judge
    evidence.models.means = Means(quick=False)

    def verdict(samples):
        return exposure.CHECK.run(
            evidence.prepare(Subject("", samples, run)), evidence, 0.01
        ).verdict

    assert verdict(write(400, 2)) == "pass"
    plain, marker = MLE.continued, run.encode_tokens(["the9"]).tokens[0]

    def lost_after_the_marker(self, openings, hardware):
        written = plain(self, openings, hardware)
        noise = torch.randint_like(written.tokens, 1, self.shape.vocabulary)
        after = torch.arange(noise.shape[1]) >= openings.lengths[:, None] - 1
        return written._replace(
            tokens=noise.where(after & (written.tokens[:, :1] == marker), written.tokens)
        )

    monkeypatch.setattr(MLE, "continued", lost_after_the_marker)
    assert verdict([f"the9 {text.partition(' ')[2]}" for text in write(400, 2)]) == "fail"
