"""A Hugging Face model that a run trains further, and then holds whole."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.errors import CounterfoilError
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import packed, unpacked
from counterfoil.networks.pretrained import Pretrained, library

WIDTH = 1024
_PIECES_OF_A_WORD = 5
_MOST_PIECES = 510
_CLOSING = frozenset(".,;:!?")
_ARCHITECTURES = (
    *("albert", "bert", "camembert", "deberta", "deberta-v2", "distilbert", "electra", "gpt2"),
    *("gpt_neo", "gpt_neox", "llama", "modernbert", "mpnet", "qwen2", "roberta", "xlm-roberta"),
)
"""These are built from their sizes alone, where some others would fetch code or files."""


class Pieces(NamedTuple):
    """Texts in the model's own tokens."""

    ids: Tensor  # [rows, pieces]
    present: Tensor  # [rows, pieces]
    lasts: Tensor  # [rows, words]: the place of each word's last piece.


class Adopted(nn.Module):
    """Empty until it is fetched, or loaded from a run, which needs no network and no cache.

    `kind` names one of the `AutoModel` classes of transformers.
    """

    description: Tensor  # The configuration and the tokeniser, as JSON.
    model: Any

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind
        self.register_buffer("description", torch.zeros(0, dtype=torch.uint8))

    def fetch(self, name: str, device: torch.device) -> None:
        if len(self.description):
            return
        found = Pretrained(name, self.kind, Hardware(device, torch.float32))
        tokeniser = found.tokeniser
        ends = tokeniser("")["input_ids"] or [tokeniser.eos_token_id] * 2
        description = {
            "configuration": found.model.config.to_dict() | {"_name_or_path": ""},
            "tokeniser": tokeniser.backend_tokenizer.to_str(),
            "first": ends[0],
            "last": ends[-1],
            "mask": tokeniser.mask_token_id,
        }
        self._adopt(packed(description).to(device), found.model)

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *others: Any) -> None:
        if not len(self.description):
            saved = unpacked(description := state[f"{prefix}description"])["configuration"]
            if saved["model_type"] not in _ARCHITECTURES:
                raise ValueError("its pretrained model is of a kind that is never adopted")
            # Any other key could name a kernel to download, or stand in for one that does.
            usual = library().AutoConfig.for_model(saved["model_type"]).to_dict()
            plain = {key: saved[key] for key in usual if key in saved and key[0] != "_"}
            configuration = library().AutoConfig.for_model(**plain)
            build = getattr(library(), self.kind).from_config
            self._adopt(description.clone(), build(configuration, trust_remote_code=False))
        super()._load_from_state_dict(state, prefix, *others)

    def _adopt(self, description: Tensor, model: Any) -> None:
        # Word vectors are a third of the weights, and a few minutes would move few of them.
        self.description, self.model = description, model.eval().requires_grad_(True)
        self.model.get_input_embeddings().requires_grad_(False)
        facts = unpacked(description)
        self.first, self.last, self.mask = facts["first"], facts["last"], facts["mask"]
        tokeniser = Tokenizer.from_str(facts["tokeniser"])
        tokeniser.no_padding()
        tokeniser.no_truncation()
        tokeniser.encode_special_tokens = True  # A user's "[SEP]" is only text.

        @lru_cache(maxsize=1 << 16)
        def pieces_of(word: str) -> list[int]:
            spaced = word if word in _CLOSING else f" {word}"
            return list(tokeniser.encode(spaced, add_special_tokens=False).ids[:_PIECES_OF_A_WORD])

        self.pieces_of = pieces_of

    def pieces(self, texts: Sequence[Sequence[str]]) -> Pieces:
        """Of texts that are cut into words. An empty word is masked."""
        rows, places = [], []
        for words in texts:
            ids, lasts = [self.first], []
            for word in words:
                ids += self.pieces_of(word) if word else [self.mask or self.last]
                lasts.append(min(len(ids) - 1, _MOST_PIECES))
            rows.append(torch.tensor([*ids[: _MOST_PIECES + 1], self.last]))
            places.append(torch.tensor(lasts, dtype=torch.int64))
        ids_, lasts_ = (nn.utils.rnn.pad_sequence(each, True, -1) for each in (rows, places))
        tensors = ids_.where(ids_ >= 0, self.last), ids_ >= 0, lasts_.clamp(min=0)
        return Pieces(*(tensor.to(self.description.device) for tensor in tensors))

    def hidden(self, pieces: Pieces) -> Tensor:
        """The last layer's states: [rows, pieces, width]."""
        found = self.model.base_model(input_ids=pieces.ids, attention_mask=pieces.present.long())
        states: Tensor = found.last_hidden_state
        return states

    def fill(self, pieces: Pieces, places: Tensor) -> tuple[Tensor, Tensor]:
        """`hidden`, and a masked language model's logits where `places` [rows, pieces] is true."""
        # Each architecture names its head differently, but all end in the output embeddings.
        last = self.model.get_output_embeddings()
        with last.register_forward_pre_hook(lambda _, inputs: inputs[0][places]):
            found = self.model(
                input_ids=pieces.ids,
                attention_mask=pieces.present.long(),
                output_hidden_states=True,
            )
        return found.hidden_states[-1], found.logits


def check_model(name: str | None, masked: bool = False) -> None:
    """Refuse a model that cannot be adopted, before a run is made for it."""
    if name is None:
        return
    found = Pretrained(name, "AutoModel", Hardware.choose("cpu"))
    if (
        found.model.config.model_type not in _ARCHITECTURES
        or found.model.config.hidden_size > WIDTH
    ):
        raise CounterfoilError(
            f"{name} cannot be trained further here. Name a model up to {WIDTH:,} wide, of one of "
            f"these kinds: {', '.join(_ARCHITECTURES)}"
        )
    if masked and found.tokeniser.mask_token_id is None:
        raise CounterfoilError(f"{name} has no mask token. Name a masked language model")


def widened(hidden: Tensor) -> Tensor:
    """[..., any width] -> [..., WIDTH], so that a head can be made before its model is known."""
    return functional.pad(hidden, (0, WIDTH - hidden.shape[-1]))
