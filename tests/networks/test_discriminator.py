import pytest
import torch
from torch.nn import functional

from counterfoil.networks.batch import Batch
from counterfoil.networks.discriminator import ConvolutionalDiscriminator, DiscriminatorSettings
from counterfoil.networks.layers import Shape


def slow_score(network, tokens, labels):
    inputs = network.embedding(tokens[None], labels[None]).transpose(1, 2)
    maxima = []
    for window, layer in zip(network.settings.windows, network.filters, strict=True):
        kernel = layer.weight.unflatten(1, (window, -1)).transpose(1, 2)
        found = functional.conv1d(functional.pad(inputs, (window - 1, 0)), kernel, layer.bias)
        maxima.append(found.relu().amax(2))
    features = torch.cat(maxima, 1)
    carried = network.highway(features)
    gate = carried.sigmoid()
    return network.output(gate * carried.relu() + (1 - gate) * features)[0, 0]


@pytest.mark.parametrize("width", [5, 70], ids=["one bank", "several banks"])
def test_a_padded_batch_scores_and_learns_as_plain_convolutions_do_on_each_text(width):
    settings = DiscriminatorSettings(width=width, windows=(1, 3, 20, 2), filters=(4, 6, 3, 2))
    network = ConvolutionalDiscriminator(settings, Shape(9, 2, 10))
    network.embedding.labels.data[1:].normal_()
    batch = Batch(torch.randint(9, (3, 6)), torch.tensor([6, 1, 4]), torch.tensor([[1], [2], [0]]))
    expected = [
        slow_score(network, tokens[:length], labels)
        for tokens, length, labels in zip(*batch, strict=True)
    ]
    scores = network(batch), torch.stack(expected)
    assert torch.allclose(*scores, atol=1e-6)
    weights = [network.embedding.tokens, *network.filters.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), weights) for each in scores))
