"""The language models, by name."""

from counterfoil.networks.dilated import DilatedGenerator
from counterfoil.networks.generator import Generator, GeneratorSettings
from counterfoil.networks.layers import Shape
from counterfoil.networks.recurrent import RecurrentGenerator
from counterfoil.networks.relational import RelationalGenerator
from counterfoil.networks.transformer import TransformerGenerator


def language_model(settings: GeneratorSettings, shape: Shape) -> Generator:
    match settings.architecture:
        case "transformer":
            return TransformerGenerator(settings, shape)
        case "dilated":
            return DilatedGenerator(settings, shape)
        case "relational":
            return RelationalGenerator(settings, shape)
        case _:
            return RecurrentGenerator(settings, shape)
