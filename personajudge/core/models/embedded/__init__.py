"""The engine that needs no key and sends no text anywhere."""

from personajudge.core.models.embedded.layer import Features, Layer, shipped_layer
from personajudge.core.models.embedded.models import EmbeddedModels, Inference

__all__ = ["EmbeddedModels", "Features", "Inference", "Layer", "shipped_layer"]
