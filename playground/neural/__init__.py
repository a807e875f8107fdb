"""Causal language models from transformers. torch is imported only when a model is created."""

from playground.neural.model import NeuralModel
from playground.neural.model_list import DEFAULT_MODEL, LOADING_BYTES, is_available, list_models
from playground.neural.scoring import NeuralEvaluation, NeuralScore

__all__ = [
    "DEFAULT_MODEL",
    "LOADING_BYTES",
    "NeuralEvaluation",
    "NeuralModel",
    "NeuralScore",
    "is_available",
    "list_models",
]
