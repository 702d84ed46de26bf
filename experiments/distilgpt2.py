"""Print sentences from distilgpt2, one a line, for a review. Needs the `pretrained` extra.

    python experiments/distilgpt2.py > distilgpt2.txt

Each is the first sentence of a new document, sampled at temperature 1 with no truncation.
"""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from counterfoil.corpus.prose import sentences
from counterfoil.decoding.draw import Draw
from counterfoil.networks.hardware import Hardware

NAME = "distilbert/distilgpt2"
BATCHES, BATCH, TOKENS = 4, 250, 60


@torch.no_grad()
def main():
    tokeniser = AutoTokenizer.from_pretrained(NAME)
    model = AutoModelForCausalLM.from_pretrained(NAME, dtype=Hardware.choose("cpu").dtype)
    draw = Draw(random=torch.Generator().manual_seed(0))
    for _ in range(BATCHES):
        tokens, cache = torch.full((BATCH, 1), tokeniser.bos_token_id), None
        for _ in range(TOKENS):
            output = model(tokens[:, -1:], cache=cache)
            tokens = torch.cat([tokens, draw(output.logits[:, -1])[:, None]], 1)
            cache = output.cache
        for text in tokeniser.batch_decode(tokens[:, 1:]):
            paragraph = text.split(tokeniser.eos_token)[0].strip().split("\n")[0]
            print(next(iter(sentences(paragraph)), ""))


if __name__ == "__main__":
    main()
