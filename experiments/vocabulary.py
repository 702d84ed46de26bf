"""The softmax in tiers beside one full softmax, on 30,000 words, after one pass over `sotu`.

python experiments/vocabulary.py
"""

from common import heading, row, trained

from counterfoil import read_corpus


def figures(corpus, tiers_above, seed):
    settings = {"generator.tiers_above": tiers_above}
    run = trained(corpus, tokens="word", epochs=1, seed=seed, settings=settings)
    assert run.tokeniser.size > 30_000
    return run.summary.test_nll_per_token, run.summary.seconds


if __name__ == "__main__":
    corpus = read_corpus("sotu", label_column="none")
    heading("Softmax", "Test nats a token", "Training (s)")
    for name, tiers_above in (("In tiers", 10_000), ("Full", 100_000)):
        row(name, [figures(corpus, tiers_above, seed) for seed in range(3)], ".3f", ".0f")
