"""Sentence features from a Hugging Face model. Needs the `pretrained` extra."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from counterfoil.corpus.batches import length_batches
from counterfoil.errors import CounterfoilError
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import mean_over_time

_LONGEST = 256
_BATCH = 64


class Encoder:
    """The mean of the last hidden states, over a text's first 256 tokens."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        try:
            from transformers import AutoModel, AutoTokenizer
        except ImportError:
            raise CounterfoilError(
                "a pretrained encoder needs an extra. In the checkout: pip install '.[pretrained]'"
            ) from None
        try:
            self._tokeniser = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = AutoModel.from_pretrained(name, trust_remote_code=False, dtype=torch.float32)
        except (OSError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise CounterfoilError(f"the encoder {name} could not be loaded: {reason}") from None
        self._model, self._hardware = model.to(hardware.device), hardware
        self._tokeniser.pad_token = self._tokeniser.pad_token or self._tokeniser.eos_token

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """[texts, features]."""
        found = np.empty((len(texts), self._model.config.hidden_size), np.float32)
        for rows in length_batches(np.array([len(text) // 4 + 1 for text in texts]), _BATCH):
            inputs = self._tokeniser(
                [texts[row] or " " for row in rows],
                padding=True,
                truncation=True,
                max_length=_LONGEST,
                return_tensors="pt",
            ).to(self._hardware.device)
            with self._hardware.autocast():
                hidden = self._model(**inputs).last_hidden_state
            found[rows] = mean_over_time(hidden, inputs["attention_mask"]).cpu().numpy()
        return found
