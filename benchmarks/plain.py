"""The baseline: a text GAN written the obvious way in PyTorch.

Every text is padded to the longest, every step makes all its logits in float32, tokens come from
`torch.multinomial`, and each roll-out of each prefix starts again from the first token.
"""

import torch
from torch import nn
from torch.nn import functional


class Generator(nn.Module):
    def __init__(self, vocabulary, width):
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.output = nn.Linear(width, vocabulary)

    def forward(self, tokens, state=None):
        hidden, state = self.lstm(self.embedding(tokens), state)
        return self.output(hidden).log_softmax(2), state


class Discriminator(nn.Module):
    def __init__(self, vocabulary, width, windows, filters):
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.filters = nn.ModuleList(
            nn.Conv2d(1, count, (window, width))
            for window, count in zip(windows, filters, strict=True)
        )
        self.highway = nn.Linear(sum(filters), sum(filters))
        self.output = nn.Linear(sum(filters), 1)

    def forward(self, tokens):
        image = self.embedding(tokens)[:, None]
        features = torch.cat([layer(image).relu().amax((2, 3)) for layer in self.filters], 1)
        carried = self.highway(features)
        return self.output(features.lerp(carried.relu(), carried.sigmoid()))[:, 0]


class DenoisingAutoencoder(nn.Module):
    """With a critic of codes, at the sizes of Shen et al. (2020)."""

    def __init__(self, vocabulary):
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, 512)
        self.encoder = nn.LSTM(512, 1024, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTM(512, 1024, batch_first=True)
        self.to_code, self.from_code = nn.Linear(2048, 128), nn.Linear(128, 512)
        self.output = nn.Linear(1024, vocabulary)
        self.critic = nn.Sequential(nn.Linear(128, 512), nn.ReLU(), nn.Linear(512, 1))

    def step(self, tokens, optimiser):
        noised = tokens * (torch.rand(tokens.shape, device=tokens.device) > 0.3)
        _, (last, _) = self.encoder(functional.dropout(self.embedding(noised)))
        codes = self.to_code(last.transpose(0, 1).flatten(1))
        inputs = functional.dropout(self.embedding(functional.pad(tokens[:, :-1], (1, 0))))
        hidden, _ = self.decoder(inputs + self.from_code(codes)[:, None])
        logits = self.output(functional.dropout(hidden))
        loss = functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())
        scores = (
            -self.critic(codes),
            self.critic(codes.detach()),
            -self.critic(torch.randn_like(codes)),
        )
        optimiser.zero_grad()
        (loss + functional.softplus(torch.cat(scores)).mean()).backward()
        optimiser.step()


def train(generator, optimiser, batches):
    for tokens in batches:
        log_probabilities, _ = generator(functional.pad(tokens[:, :-1], (1, 0)))
        loss = functional.nll_loss(log_probabilities.flatten(0, 1), tokens.flatten())
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(generator.parameters(), 5)
        optimiser.step()


def penalised_critic_loss(critic, real, fake, like):
    """WGAN-GP's, with one-hot real rows and the gradient taken at the vocabulary's size."""
    real = functional.one_hot(real, fake.shape[2]).float()
    between = real.lerp(fake, torch.rand_like(real[:, :1, :1])).requires_grad_()
    real, fake, mixed = (critic(rows @ critic.embedding, like) for rows in (real, fake, between))
    (slope,) = torch.autograd.grad(mixed.sum(), between, create_graph=True)
    return (fake - real + (slope.flatten(1).norm(dim=1) - 1).square()).mean()


@torch.no_grad()
def complete(generator, prefixes, length):
    tokens, inputs, state = prefixes, functional.pad(prefixes, (1, 0)), None
    while tokens.shape[1] < length:
        log_probabilities, state = generator(inputs, state)
        inputs = torch.multinomial(log_probabilities[:, -1].exp(), 1)
        tokens = torch.cat([tokens, inputs], 1)
    return tokens


@torch.no_grad()
def one_rollout(generator, discriminator, tokens):
    length = tokens.shape[1]
    finished = (complete(generator, tokens[:, :cut], length) for cut in range(1, length + 1))
    return torch.stack([discriminator(rows).sigmoid() for rows in finished], 1)


class RelationalGenerator(nn.Module):
    """One slot of 512 numbers and two heads, on an embedding of 32 (Nie et al. 2019)."""

    def __init__(self, vocabulary):
        super().__init__()
        self.embedding, self.widen = nn.Embedding(vocabulary, 32), nn.Linear(32, 512)
        self.project = nn.Sequential(nn.Linear(512, 1536), nn.LayerNorm(1536))
        self.mix = nn.Sequential(nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU())
        self.norms = nn.ModuleList(nn.LayerNorm(512) for _ in range(2))
        self.input_gates, self.memory_gates = nn.Linear(512, 1024), nn.Linear(512, 1024)
        self.output = nn.Linear(512, vocabulary)

    def forward(self, rows, length):
        """Gumbel-softmax rows, a token at a time."""
        bias = self.output.bias
        memory, tokens, found = bias.new_zeros(rows, 512), bias.new_zeros(rows).long(), []
        for _ in range(length):
            inputs = self.widen(self.embedding(tokens))
            both = torch.stack([memory, inputs], 1)
            parts = self.project(both).view(rows, 2, 2, -1).transpose(1, 2).chunk(3, 3)
            attended = functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)
            both = self.norms[0](both + attended)
            candidate = self.norms[1](both + self.mix(both))[:, 0]
            gates = self.input_gates(inputs) + self.memory_gates(memory.tanh())
            write, keep = gates.sigmoid().chunk(2, 1)
            memory = write * candidate.tanh() + keep * memory
            found.append(functional.gumbel_softmax(self.output(memory)))
            tokens = found[-1].argmax(1)
        return torch.stack(found, 1)


class SlicedDiscriminator(nn.Module):
    """RelGAN's: each of an embedding's 64 numbers is judged alone."""

    def __init__(self, vocabulary):
        super().__init__()
        self.embedding = nn.Linear(vocabulary, 64, bias=False)
        self.filters = nn.ModuleList(nn.Conv2d(1, 300, (window, 1)) for window in (2, 3, 4, 5))
        self.highway, self.output = nn.Linear(1200, 1200), nn.Linear(1200, 1)

    def forward(self, rows):
        image = self.embedding(rows)[:, None]
        found = (layer(image).relu() for layer in self.filters)
        pooled = [functional.max_pool2d(each, (each.shape[2], 1))[:, :, 0] for each in found]
        features = torch.cat(pooled, 1).transpose(1, 2).flatten(0, 1)
        carried = self.highway(features)
        return self.output(features.lerp(carried.relu(), carried.sigmoid()))


def descend(loss, optimiser):
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
