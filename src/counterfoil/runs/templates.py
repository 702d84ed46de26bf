"""A user's text with blanks, as tokens, and the text that filling them comes to."""

import re
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.corpus.tokenisers import Tokeniser
from counterfoil.decoding.filling import Template
from counterfoil.errors import CounterfoilError
from counterfoil.networks.batch import Batch

_BLANK = "(?<![A-Za-z0-9_])_+(?![A-Za-z0-9_])"


class Form:
    """Each run of underscores is one token to fill. All else comes back as it was written."""

    def __init__(self, text: str, tokeniser: Tokeniser, longest: int) -> None:
        # Unless tokens are characters, a space belongs to the token that follows it.
        self._parts = re.split(_BLANK if tokeniser.kind == "char" else f" ?{_BLANK}", text)
        if len(self._parts) < 2:
            raise CounterfoilError(
                'the template has no blank. Write each as _, as in "The _ was _."'
            )
        given = [
            tokeniser.encode([part], continuations=bool(at) or not part).tokens.tolist()
            for at, part in enumerate(self._parts)
        ]
        self._tokens, self._tokeniser = list(chain.from_iterable(given)), tokeniser
        self._blanks = np.cumsum(list(map(len, given)))[:-1] - 1
        if len(self._tokens) > longest:
            raise CounterfoilError(f"the template is over this run's limit of {longest} tokens")

    def template(self, labels: Tensor) -> Template:
        """One for each row of labels."""
        tokens = labels.new_tensor(self._tokens).repeat(len(labels), 1)
        blanks = tokens == BOUNDARY
        blanks[:, -1] = False
        return Template(
            Batch(tokens, torch.full_like(tokens[:, 0], tokens.shape[1]), labels), blanks
        )

    def spell(self, filled: Batch) -> list[str]:
        chosen = filled.tokens[:, self._blanks].reshape(-1, 1)
        each = Batch(chosen, torch.ones_like(chosen[:, 0]), chosen[:, :0]).sequences()
        words = iter(self._tokeniser.decode(each, continuations=True))
        first, *rest = self._parts
        texts = (first + "".join(next(words) + part for part in rest) for _ in filled.tokens)
        return [text if first else text.removeprefix(" ") for text in texts]
