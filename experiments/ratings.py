"""How well does each metric of a rewrite agree with the crowd raters of Li et al. (2018)?

python experiments/ratings.py DATA_FOLDER
"""

import csv
import sys
from pathlib import Path

import numpy as np
from common import heading, row
from scipy.stats import spearmanr
from yelp import Yelp, positivity, surprise

from counterfoil.metrics.paired import paired_bleu
from counterfoil.reviewing.evidence import Evidence

# The file's name for the rating of content is "topic".
RATINGS = {"sentiment": "Label", "topic": "Content", "grammaticality": "Grammar"}


def main(data):
    yelp = Yelp(data)
    with (yelp.folder / "human_ratings.tsv").open(encoding="utf-8", newline="") as file:
        rated = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    texts, sources, targets = (
        [each[key] for each in rated] for key in ("output", "source", "target")
    )
    evidence = Evidence(yelp.train.texts, [])
    sentences, (nats, tokens) = evidence.lexicon.encode(texts), surprise(texts).T
    metrics = {
        "The linear judge finds the label": yelp.judge(texts) == targets,
        "The pretrained judge finds the label": (positivity(texts) > 0)
        == (np.array(targets) == "positive"),
        "BLEU to the source": [paired_bleu([a], [b]) for a, b in zip(texts, sources, strict=True)],
        "distilgpt2's perplexity, negated": -nats / tokens,
        "The quick review's LM score, negated": -evidence.models.judge.losses(sentences)
        / (sentences.words.lengths + 1),
    }
    heading(f"Spearman's correlation over {len(rated):,} rewrites", *RATINGS.values())
    for name, values in metrics.items():
        found = [spearmanr(values, [float(each[key]) for each in rated])[0] for key in RATINGS]
        row(name, [found], ".2f")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
