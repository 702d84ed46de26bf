"""The methods, by name."""

from counterfoil.errors import CounterfoilError
from counterfoil.methods.aae import AAE
from counterfoil.methods.arae import ARAE
from counterfoil.methods.autoencoder import Autoencoder
from counterfoil.methods.base import Method
from counterfoil.methods.controlled import Controlled
from counterfoil.methods.detector import Detector
from counterfoil.methods.edit import Editing
from counterfoil.methods.guided import Guided
from counterfoil.methods.leakgan import LeakGAN
from counterfoil.methods.maligan import MaliGAN
from counterfoil.methods.maskgan import MaskGAN
from counterfoil.methods.mle import MLE
from counterfoil.methods.ngram import NGram
from counterfoil.methods.nvdm import NVDM
from counterfoil.methods.question_gan import QuestionGAN
from counterfoil.methods.rankgan import RankGAN
from counterfoil.methods.relgan import RelGAN
from counterfoil.methods.scratchgan import ScratchGAN
from counterfoil.methods.seqgan import SeqGAN
from counterfoil.methods.softmax_gan import SoftmaxGAN
from counterfoil.methods.vae import VAE
from counterfoil.methods.wae import WAE

METHODS: dict[str, type[Method]] = {
    "ngram": NGram,
    "mle": MLE,
    "guided": Guided,
    "seqgan": SeqGAN,
    "maligan": MaliGAN,
    "rankgan": RankGAN,
    "leakgan": LeakGAN,
    "maskgan": MaskGAN,
    "relgan": RelGAN,
    "scratchgan": ScratchGAN,
    "softmax-gan": SoftmaxGAN,
    "question-gan": QuestionGAN,
    "autoencoder": Autoencoder,
    "vae": VAE,
    "nvdm": NVDM,
    "aae": AAE,
    "wae": WAE,
    "arae": ARAE,
    "controlled": Controlled,
    "edit": Editing,
    "detector": Detector,
}


def find_method(name: str) -> type[Method]:
    if name not in METHODS:
        raise CounterfoilError(f"there is no method {name!r}. Use: {', '.join(METHODS)}")
    return METHODS[name]
