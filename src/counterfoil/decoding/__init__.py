"""The one sampler and its roll-outs."""
