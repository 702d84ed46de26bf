"""Who wins on likelihood under a treebank's grammar, and is that likelihood grammaticality?

python experiments/treebank_grammar.py DATA_FOLDER
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from common import heading, quote, rivals, row
from nltk.tokenize import TreebankWordTokenizer
from sklearn.metrics import roc_auc_score

import counterfoil

LENGTH = 7
SCORED = 1280


def likelihood(grammar, texts):
    """Of the first texts of `LENGTH` words. Those with no parse are counted, and left out."""
    texts = [text for text in texts if len(text.split()) == LENGTH][:SCORED]
    found, known = grammar.log_probabilities(texts), set(grammar.vocabulary) - {"<unk>"}
    unknown = np.mean([word not in known for text in texts for word in text.split()])
    self_bleu = counterfoil.measure(texts).self_bleu[2]
    parsed = np.isfinite(found)
    return found[parsed].mean(), 100 * parsed.mean(), 100 * unknown, self_bleu


def contest(grammar):
    corpus, shown = grammar.sample(50_000, length=LENGTH, seed=0), {}
    heading("System", "Log-likelihood", "Parse (%)", "Unknown words (%)", "Self-BLEU-2")
    forms = ".1f", ".1f", ".1f", ".3f"
    row("The grammar", [likelihood(grammar, grammar.sample(SCORED, LENGTH, seed=1))], *forms)
    for name, runs in rivals(corpus, gan_minutes=1, minutes=0.25):
        runs = list(runs)
        for temperature in (1, 0.8) if name == "`mle`" else (1,):
            samples = [run.sample(2 * SCORED, temperature=temperature, seed=0) for run in runs]
            title = name if temperature == 1 else f"{name} at temperature {temperature}"
            row(title, [likelihood(grammar, texts) for texts in samples], *forms)
            shown[title] = samples[0][:2]
    quote(shown)


def acceptability(grammar, path):
    """ROC AUC among all sentences, and among pairs that are alike in length and unknown words."""
    corpus = counterfoil.read_corpus(path, text_column=4, label_column=2)
    (labels,) = corpus.labels.values()
    acceptable, known = np.array(labels) == "1", set(grammar.vocabulary)
    sentences = [
        [word if word in known else "<unk>" for word in TreebankWordTokenizer().tokenize(text)]
        for text in corpus.texts
    ]
    found = grammar.log_probabilities(map(" ".join, sentences)).clip(min=-1000)
    lengths = np.array([len(words) for words in sentences])
    counts = Counter(word for text in grammar.sample(50_000, seed=0) for word in text.split())
    total = counts.total()
    unigram = [sum(np.log((counts[word] + 1) / total) for word in words) for words in sentences]
    strata = 100 * lengths + [words.count("<unk>") for words in sentences]
    alike = [strata == stratum for stratum in np.unique(strata)]
    pairs = [(rows & acceptable).sum() * (rows & ~acceptable).sum() for rows in alike]
    print(f"\n{len(corpus):,} sentences. Of the acceptable and the rest, these shares parse:")
    print(*(f"{np.mean(found[rows] > -1000):.1%}" for rows in (acceptable, ~acceptable)))
    heading("Score", "All pairs", "Pairs alike in length and unknown words")
    scores = {
        "Log-likelihood": found,
        "Less the unigram's, for each word (SLOR)": (found - unigram) / lengths,
        "Shortness": -lengths,
    }
    for name, score in scores.items():
        within = [
            count and roc_auc_score(acceptable[rows], score[rows])
            for rows, count in zip(alike, pairs, strict=True)
        ]
        row(name, [(roc_auc_score(acceptable, score), np.average(within, weights=pairs))], ".3f")


def main(data):
    grammar = counterfoil.Grammar.induce(data / "treebank_gum/train.ptb", vocabulary=2000)
    acceptability(grammar, data / "cola/in_domain_train.tsv")
    contest(grammar)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
