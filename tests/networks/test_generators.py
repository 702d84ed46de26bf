import pytest
import torch
from torch.nn import functional

from counterfoil.methods.mle import MLE, MLESettings
from counterfoil.networks import softmax_loss
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape

SHAPE = Shape(vocabulary=7, labels=3, longest=9)
BATCH = Batch(
    torch.tensor([[3, 1, 8, 6, 0], [2, 0, 0, 0, 0], [5, 5, 0, 0, 0]]),  # 8 is unknown.
    torch.tensor([5, 2, 3]),
    torch.tensor([[1, 3], [0, 3], [2, 0]]),
)


@pytest.fixture(params=["lstm", "gru", "elman", "transformer", "dilated"])
def generator(request):
    torch.manual_seed(0)
    chosen = {"architecture": request.param, "width": 16, "layers": 2}
    generator = MLE(MLESettings.resolve({"generator": chosen}), SHAPE).generator
    generator.embedding.labels.data[1:].normal_(std=0.3)
    generator.bias.data.normal_()
    return generator


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("auto", 0.1)])
def test_the_decoder_agrees_with_the_network(generator, precision, tolerance):
    expected = functional.linear(generator.hidden(BATCH), generator.output, generator.bias)
    decoder = generator.decoder(Hardware.choose("cpu", precision))
    state = decoder.start(BATCH.labels)
    for position, tokens in enumerate(BATCH.tokens.T):
        assert torch.allclose(decoder.logits(state).float(), expected[:, position], atol=tolerance)
        state = decoder.advance(state, tokens)


def test_steering_reaches_the_decoder_as_it_does_the_network(generator):
    steering, unlabelled = torch.randn(3, 16), BATCH._replace(labels=BATCH.labels[:, :0])
    expected = generator.hidden(unlabelled, 0, steering)[:, 1] @ generator.output.T + generator.bias
    decoder = generator.decoder(Hardware.choose("cpu", "float32"), steering)
    state = decoder.advance(decoder.start(torch.arange(3)[:, None]), BATCH.tokens[:, 0])
    assert torch.allclose(decoder.logits(state), expected, atol=1e-5)


def test_likelihood_does_not_depend_on_padding(generator):
    alone = [generator.log_probabilities(BATCH.select(torch.tensor([row]))) for row in range(3)]
    together = generator.log_probabilities(BATCH).sum(1)
    assert torch.allclose(torch.stack([each.sum() for each in alone]), together, atol=1e-5)


@pytest.mark.parametrize("logits_at_once", [20, 10_000])
def test_the_fused_loss_equals_autograd(generator, logits_at_once, monkeypatch):
    monkeypatch.setattr(softmax_loss, "_LOGITS_AT_ONCE", logits_at_once)
    scales = torch.randn(BATCH.tokens.shape)
    counted = BATCH.present & (BATCH.tokens < SHAPE.vocabulary)
    logits = functional.linear(generator.hidden(BATCH), generator.output, generator.bias)
    losses = functional.cross_entropy(logits[counted], BATCH.tokens[counted], reduction="none")
    slow, fast = 3 * (losses * scales[counted]).sum(), 3 * generator.loss(BATCH, scales)
    assert torch.allclose(fast, slow, atol=1e-4)
    assert torch.allclose(generator.log_probabilities(BATCH)[counted], -losses, atol=1e-5)
    parameters = list(generator.parameters())
    gradients = (torch.autograd.grad(loss, parameters) for loss in (fast, slow))
    for found, expected in zip(*gradients, strict=True):
        assert torch.allclose(found, expected, atol=1e-4)
