"""Does the decoder use its code? A VAE's often ignores it (Bowman et al. 2016)."""

import numpy as np
import torch
from torch import Tensor

from counterfoil.corpus.batches import length_batches
from counterfoil.corpus.texts import counted
from counterfoil.methods.base import Posterior
from counterfoil.metrics.paired import paired_bleu
from counterfoil.networks.batch import Batch
from counterfoil.reviewing.estimates import averaged, exactly, ratio, share
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation

_TEXTS = 1000
_FEWEST = 10
_ACTIVE = 0.01
"""The variance over texts from which a dimension is in use (Burda et al. 2016)."""
_NATS_OF_USE = 5
_SHOWN = 5


def applies(samples: Samples, evidence: Evidence) -> bool:
    return bool(samples.subject.run and samples.subject.run.can("encode"))


@torch.no_grad()
def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    run = samples.subject.run
    if run is None or not applies(samples, evidence):
        return "This is for a run that encodes text."
    texts = evidence.unseen[: 2 * _TEXTS].distinct().texts[:_TEXTS]
    if len(texts) < _FEWEST:
        return f"This needs {_FEWEST} different test sentences that the run has not seen."
    model, device, tokens = run.require("encode"), run.hardware.device, run.encode_tokens(texts)
    codes = torch.from_numpy(run.encode(texts)).to(device)
    own, swapped, divergence = np.zeros((3, len(texts)))

    def array(values: Tensor) -> np.ndarray:
        return values.float().cpu().numpy()

    for rows in length_batches(tokens.lengths, 128):
        batch = Batch.of(tokens.select(rows), device)
        with run.hardware.autocast():
            # The texts are in a random order, so the one before is any other.
            own[rows] = array(model.reconstruction(batch, codes[rows]))
            swapped[rows] = array(model.reconstruction(batch, codes[rows - 1]))
            if isinstance(model, Posterior):
                divergence[rows] = array(model.posterior(batch).divergence().sum(1))

    remedy = "raise free_bits, or " * ("free_bits" in run.record.settings)
    active = int((codes.var(0) > _ACTIVE).sum())
    figures = [
        Figure(
            "Nats lost with another sentence's code",
            averaged(swapped - own),
            meaning="A sentence is rebuilt almost as well from another's code ({value} nats "
            f"worse), so the decoder hardly uses it: {remedy}train for longer.",
            worse="lower",
            fails_at=_NATS_OF_USE / 2,
            expected=exactly(_NATS_OF_USE),
            unit="mean",
        ),
        Figure("Reconstruction (nats a token)", ratio(own, tokens.lengths), unit="score"),
        Figure(f"Active dimensions, of {codes.shape[1]}", exactly(active), unit="count"),
    ]
    if isinstance(model, Posterior):
        figures.append(Figure("KL from the prior (nats)", averaged(divergence), unit="mean"))
    examples = []
    if run.can("decode"):
        rebuilt = run.latent.reconstruct(texts)
        before, after = (evidence.lexicon.encode(side) for side in (texts, rebuilt))
        figures.append(Figure("Rebuilt word for word", share(before.keys == after.keys)))
        bleu = paired_bleu(after.plain(), before.plain())
        figures.append(Figure("BLEU of what is rebuilt", exactly(bleu)))
        examples = [Example("Test text", texts[n], "Rebuilt", rebuilt[n]) for n in range(_SHOWN)]
    lost = figures[0].spell(figures[0].value.value)
    clear = f"The decoder uses its code: another sentence's costs {lost} nats more."
    method = f"{counted(len(texts), 'test sentence')}, each with its code's mean."
    return Observation(figures, clear, method, examples)


CHECK = Check(
    "latent",
    "Does the decoder use its code?",
    "come from a decoder that ignores its code",
    observe,
    applies,
)
