"""Hugging Face models. They need the `pretrained` extra."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from counterfoil.corpus.batches import Integers
from counterfoil.errors import CounterfoilError
from counterfoil.networks.batch import by_length
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import mean_over_time

_LONGEST = 256
_BATCH = 64


def library() -> Any:
    """transformers, with its progress bars and its reports on unused weights turned off."""
    try:
        import transformers
    except ImportError:
        raise CounterfoilError(
            "a pretrained model needs an extra: pip install 'counterfoil[pretrained]'"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


class Pretrained:
    """A frozen model and its tokeniser, which read a text's first 256 tokens.

    `kind` names one of the `AutoModel` classes of transformers.
    """

    def __init__(self, name: str, kind: str, hardware: Hardware) -> None:
        transformers = library()
        try:
            loader: Any = getattr(transformers, kind)
            self.tokeniser = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False
            )
            model = loader.from_pretrained(name, trust_remote_code=False, dtype=hardware.dtype)
        except (OSError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise CounterfoilError(f"the model {name} could not be loaded: {reason}") from None
        self.model, self._device = model.to(hardware.device).requires_grad_(False), hardware.device
        self.tokeniser.pad_token = self.tokeniser.pad_token or self.tokeniser.eos_token

    @torch.no_grad()
    def each(self, texts: Sequence[str], work: Callable[[Any], Tensor]) -> NDArray[np.float32]:
        """Do `work` on the model's inputs, in batches of similar length. Rows keep their order."""
        tokens = self.tokeniser(
            [text or " " for text in texts], truncation=True, max_length=_LONGEST
        )
        lengths = np.array(list(map(len, tokens["input_ids"])))

        def padded(rows: Integers) -> Tensor:
            present = np.arange(lengths[rows].max()) < lengths[rows, None]
            ids = np.full(present.shape, self.tokeniser.pad_token_id)
            ids[present] = np.concatenate([tokens["input_ids"][row] for row in rows])
            arrays = {"input_ids": ids, "attention_mask": present.astype(np.int64)}
            return work({k: torch.from_numpy(v).to(self._device) for k, v in arrays.items()})

        return by_length(padded, lengths, _BATCH).float().cpu().numpy()

    def features(self, inputs: Any) -> Tensor:
        """The mean of the last hidden states: [rows, features]."""
        return mean_over_time(self.model(**inputs).last_hidden_state, inputs["attention_mask"])

    def log_likelihoods(self, inputs: Any) -> Tensor:
        """[rows]."""
        return self.log_probabilities(inputs).sum(1)

    def log_probabilities(self, inputs: Any) -> Tensor:
        """A causal language model's, of all tokens but the first: [rows, time - 1]."""
        logits: Tensor = self.model(**inputs, use_cache=False).logits[:, :-1]
        found = logits.log_softmax(2).gather(2, inputs["input_ids"][:, 1:, None])[..., 0]
        return found.float().mul(inputs["attention_mask"][:, 1:])
