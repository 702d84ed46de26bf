import random
from collections import Counter, defaultdict

import nltk
import pytest


@pytest.fixture(scope="session")
def random_pcfg():
    """The text of a small PCFG with long, mixed and unary rules, which may form cycles."""

    def make(seed, cycles):
        draw = random.Random(seed)
        names, words, lines = ["S", "A", "B"], ["'a'", "'b'"], []
        for place, name in enumerate(names):
            rights = [
                draw.choice(words),
                draw.choice(names if cycles else names[place + 1 :] or words),
            ]
            rights += [" ".join(draw.choices(names + words, k=draw.randint(2, 4))) for _ in "12"]
            weights = {right: draw.uniform(0.2, 1) for right in rights}
            weights[rights[0]] += 3
            total = sum(weights.values())
            lines += [f"{name} -> {right} [{weights[right] / total}]" for right in weights]
        return "\n".join(lines)

    return make


@pytest.fixture(scope="session")
def enumerate_sentences():
    """Every sentence up to a length with its probability, by rewriting the leftmost symbol."""

    def run(text, longest):
        grammar = nltk.PCFG.fromstring(text)
        sentences, forms = Counter(), {(grammar.start(),): 1.0}
        while sum(forms.values()) > 1e-16:
            following = defaultdict(float)
            for form, probability in forms.items():
                place = next((i for i, s in enumerate(form) if not isinstance(s, str)), None)
                if place is None:
                    sentences[" ".join(form)] += probability
                    continue
                for rule in grammar.productions(lhs=form[place]):
                    if len(new := form[:place] + rule.rhs() + form[place + 1 :]) <= longest:
                        following[new] += probability * rule.prob()
            forms = following
        return sentences

    return run
