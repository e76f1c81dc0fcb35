"""Full-batch GD and PolarGD on a two-layer ReLU network without biases, under cross-entropy loss.

The set-up follows Appendix D.2 of "A Quadratic Lens on Muon" (2026).
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from numerics.polar import inner
from numerics.quadratic import Optimizer
from verify import InputError

Weights = tuple[np.ndarray, ...]

_RECORD_BYTES = 1 + 32 * 32 * 3  # CIFAR-10's binary format: a label, then three colour planes
_SEARCH_INTERVAL = (0.0, 4.0)
_SEARCH_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Images:
    """Standardised `inputs`, one image a row, and `labels` from 0. A `substitute` is not CIFAR-10."""

    name: str
    inputs: np.ndarray
    labels: np.ndarray
    substitute: bool


@dataclass(frozen=True)
class Training:
    """The K + 1 `losses` and K `step_sizes` of a run. After divergence they are NaN."""

    losses: np.ndarray
    step_sizes: np.ndarray


def load_images(folder: str | Path | None = None, *, classes: int = 5, per_class: int = 1000) -> Images:
    """The first `per_class` images of each of the first classes, fewer if the rarest class has fewer.

    They come from CIFAR-10's `data_batch_*.bin` in `folder`, or without one from scikit-learn's digits.
    """
    pixels, labels = _digits() if folder is None else _cifar(Path(folder))
    members = [np.flatnonzero(labels == label) for label in range(classes)]
    counts = [len(rows) for rows in members]
    if min(counts) == 0:
        raise InputError(f"{folder or 'digits'}: no image has the label {counts.index(0)}")
    chosen = np.concatenate([rows[: min(per_class, *counts)] for rows in members])
    inputs = pixels[chosen] - pixels[chosen].mean(axis=0)
    name = "scikit-learn's digits" if folder is None else "CIFAR-10"
    return Images(name, inputs / (inputs.std() or 1), labels[chosen].astype(int), substitute=folder is None)


def initial_weights(images: Images, rng: np.random.Generator, *, hidden: int | None = None) -> Weights:
    """Kaiming normal weights. The hidden layer is by default 1.5 times as wide as the input."""
    d = images.inputs.shape[1]
    hidden = 3 * d // 2 if hidden is None else hidden
    shapes = [(hidden, d), (images.labels.max() + 1, hidden)]
    return tuple(rng.standard_normal(shape) * np.sqrt(2 / shape[1]) for shape in shapes)


def loss(images: Images, weights: Weights) -> float:
    """The mean cross-entropy."""
    _, log_probabilities = _forward(images, weights)
    return float(-log_probabilities[np.arange(len(images.labels)), images.labels].mean())


def gradients(images: Images, weights: Weights) -> Weights:
    """The gradient of `loss` in each layer."""
    features, log_probabilities = _forward(images, weights)
    residual = np.exp(log_probabilities)
    residual[np.arange(len(residual)), images.labels] -= 1
    residual /= len(residual)
    return ((residual @ weights[1]) * (features > 0)).T @ images.inputs, residual.T @ features


def step(
    images: Images, weights: Weights, optimizer: Optimizer, *, rate: float | None = None
) -> tuple[Weights, float]:
    """The next weights and the step size: the given rate, or Brent's search on [0, 4].

    A rate is dual-adapted, each layer by its own gradient's dual norm. The search runs along the
    optimiser's plain directions, with one step size for both layers.
    """
    layers = gradients(images, weights)
    directions = [optimizer.direction(G) for G in layers]
    if rate is not None and optimizer.normalised:
        directions = [inner(G, D) * D for G, D in zip(layers, directions, strict=True)]

    def moved(size: float) -> Weights:
        return tuple(W - size * D for W, D in zip(weights, directions, strict=True))

    if rate is None:
        from scipy.optimize import minimize_scalar

        rate = minimize_scalar(
            lambda size: loss(images, moved(size)),
            bounds=_SEARCH_INTERVAL,
            method="bounded",
            options={"xatol": _SEARCH_TOLERANCE},
        ).x
    return moved(rate), float(rate)


def train(
    images: Images, weights: Weights, optimizer: Optimizer, steps: int = 100, *, rate: float | None = None
) -> Training:
    """Record `step`."""
    losses, sizes = np.full(steps + 1, np.nan), np.full(steps, np.nan)
    losses[0] = loss(images, weights)
    with np.errstate(over="ignore", invalid="ignore"):
        for k in range(steps):
            weights, sizes[k] = step(images, weights, optimizer, rate=rate)
            if not np.isfinite(value := loss(images, weights)):
                break
            losses[k + 1] = value
    return Training(losses, sizes)


def _forward(images: Images, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    features = np.maximum(images.inputs @ weights[0].T, 0)
    logits = features @ weights[1].T
    logits -= logits.max(axis=1, keepdims=True)
    return features, logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def _cifar(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    paths = sorted(folder.glob("data_batch_*.bin")) or sorted(folder.glob("*/data_batch_*.bin"))
    if not paths:
        raise InputError(f"{folder}: no data_batch_*.bin here; unpack the binary version of CIFAR-10 into it")
    batches = []
    for path in paths:
        try:
            data = np.fromfile(path, dtype=np.uint8)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        if data.size == 0 or data.size % _RECORD_BYTES or data[::_RECORD_BYTES].max() > 9:
            raise InputError(f"{path}: expected records of {_RECORD_BYTES} bytes, each led by a label 0 to 9")
        batches.append(data.reshape(-1, _RECORD_BYTES))
    records = np.concatenate(batches)
    return records[:, 1:], records[:, 0]


def _digits() -> tuple[np.ndarray, np.ndarray]:
    try:
        from sklearn.datasets import load_digits
    except ImportError as error:
        raise InputError("name a folder of CIFAR-10, or install scikit-learn to use its digits") from error
    return load_digits(return_X_y=True)
