"""An n-gram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman 1998)."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from counterfoil.corpus.batches import BOUNDARY, Integers, Sequences
from counterfoil.networks.batch import Batch
from counterfoil.networks.generator import State
from counterfoil.networks.layers import Store

_UNSEEN = -1


class KneserNey(Store):
    """p(token | context) = share(context, token) + backoff(context) * p(token | shorter context).

    An n-gram's number is its place among the sorted `keys` of its order, and its key is the
    number of its context times the vocabulary's size, plus its last token. The model is its own
    decoder, whose state holds the numbers of the last 1-gram, 2-gram and so on.
    """

    rows = 4096
    replayable = False

    def __init__(self, order: int, vocabulary: int) -> None:
        super().__init__()
        self.order, self.vocabulary = order, vocabulary

    def count(self, sequences: Sequences) -> None:
        tokens = np.insert(sequences.tokens, sequences.starts, BOUNDARY).astype(np.int64)
        predicted = tokens < self.vocabulary
        numbers = np.where(predicted, tokens, _UNSEEN)  # Of the n-gram that ends at each position.
        predicted[sequences.starts + np.arange(len(sequences))] = False
        keys, contexts = np.arange(self.vocabulary), 1
        for order in range(1, self.order + 1):
            before = np.roll(numbers, 1)
            extended = predicted & (before != _UNSEEN) & (order < self.order)
            longer_keys, inverse = np.unique(
                (before * self.vocabulary + tokens)[extended], return_inverse=True
            )
            suffixes = np.empty_like(longer_keys)
            suffixes[inverse] = numbers[extended]
            # An n-gram counts once for each distinct token before it, and each time there is none.
            bare = numbers[predicted & ~extended & (numbers != _UNSEEN)]
            counts = np.bincount(np.concatenate([suffixes, bare]), minlength=len(keys))
            self._smooth(order, keys, counts, contexts)
            keys, contexts = longer_keys, len(keys)
            numbers = np.full_like(numbers, _UNSEEN)
            numbers[extended] = inverse

    def _smooth(self, order: int, keys: Integers, counts: Integers, contexts: int) -> None:
        discounts = _discounts(counts)[np.minimum(counts, 3)]
        context = keys // self.vocabulary
        totals = np.bincount(context, counts, contexts + 1)
        freed = np.bincount(context, discounts, contexts + 1)
        # Each table ends with a spare entry, which is the one that `_UNSEEN` indexes.
        backoffs = np.where(totals > 0, freed / np.maximum(totals, 1), 1)
        shares = np.append((counts - discounts) / totals[context], 0)
        self[f"keys{order}"] = torch.from_numpy(np.append(keys, np.iinfo(np.int64).max))
        self[f"shares{order}"] = torch.from_numpy(shares).float()
        self[f"backoffs{order}"] = torch.from_numpy(backoffs).float()

    def _unigram(self) -> Tensor:
        return self["shares1"][:-1] + self["backoffs1"][0] / self.vocabulary

    def _number(self, order: int, contexts: Tensor, tokens: Tensor) -> Tensor:
        """The numbers of the n-grams that the tokens add to the contexts, in the same shape."""
        keys, wanted = self[f"keys{order}"], contexts * self.vocabulary + tokens
        places = torch.searchsorted(keys, wanted)
        return places.where((keys[places] == wanted) & (tokens < self.vocabulary), _UNSEEN)

    def log_probabilities(self, batch: Batch) -> Tensor:
        """Of each token, and 0 for padding and unknown tokens: [rows, time]."""
        numbers = self._number(1, torch.zeros_like(batch.tokens), batch.tokens)
        counted = batch.present & (numbers != _UNSEEN)
        found = self._unigram()[numbers]
        for order in range(2, self.order + 1):
            first = BOUNDARY if order == 2 else _UNSEEN
            contexts = functional.pad(numbers[:, :-1], (1, 0), value=first)
            numbers = self._number(order, contexts, batch.tokens)
            found = self[f"shares{order}"][numbers] + self[f"backoffs{order}"][contexts] * found
        return found.log() * counted

    def start(self, labels: Tensor) -> State:
        numbers = labels.new_full((len(labels), self.order), _UNSEEN)
        numbers[:, 0] = BOUNDARY
        return (numbers,)

    def advance(self, state: State, tokens: Tensor) -> State:
        contexts = [torch.zeros_like(tokens), *state[0].T[:-1]]
        numbers = [self._number(n, before, tokens) for n, before in enumerate(contexts, start=1)]
        return (torch.stack(numbers, 1),)

    def logits(self, state: State) -> Tensor:
        # Dividing by the product of the backoffs, which a softmax undoes, leaves the unigram
        # unscaled: each higher order then only adds to the few tokens that it has seen.
        found = self._unigram().repeat(len(state[0]), 1)
        scales = found.new_ones(len(found))
        for order, contexts in enumerate(state[0].T[:-1], start=2):
            keys = self[f"keys{order}"]
            scales /= self[f"backoffs{order}"][contexts]
            firsts = torch.searchsorted(keys, contexts * self.vocabulary)
            sizes = torch.searchsorted(keys, (contexts + 1) * self.vocabulary) - firsts
            rows = torch.repeat_interleave(sizes)
            places = (firsts + sizes - sizes.cumsum(0)).index_select(0, rows)
            places += torch.arange(len(rows), device=rows.device)
            cells = (torch.arange(len(found), device=rows.device) - contexts) * self.vocabulary
            found.view(-1).scatter_add_(
                0,
                keys.index_select(0, places) + cells.index_select(0, rows),
                self[f"shares{order}"].index_select(0, places) * scales.index_select(0, rows),
            )
        return found.log_()


def _discounts(counts: Integers) -> NDArray[np.float64]:
    """For counts of 0, 1, 2 and more (equation 26), or fixed ones if there are too few counts."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if seen.all():
        steps = np.arange(1, 4)
        found = steps - (steps + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
        if (found > 0).all():
            return np.append(0, found)
    return np.array([0, 0.5, 1, 1.5])
