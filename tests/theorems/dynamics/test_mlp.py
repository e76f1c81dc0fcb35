import numpy as np
import pytest

from numerics.errors import InputError
from numerics.quadratic import GD, POLAR_GD
from theorems.lens.dynamics import mlp


@pytest.fixture
def folder(tmp_path):
    records = np.random.default_rng(0).integers(0, 256, (40, 3073), dtype=np.uint8)
    records[:, 0] = np.arange(40) % 10
    records.tofile(tmp_path / "data_batch_1.bin")
    return tmp_path


def test_cifar_files_give_a_balanced_subset(folder):
    images = mlp.load_images(folder, per_class=3)
    assert images.inputs.shape == (15, 3072)
    assert np.bincount(images.labels).tolist() == [3] * 5
    assert not images.substitute


def test_a_missing_or_cut_file_is_named(folder):
    with pytest.raises(InputError, match="no data_batch"):
        mlp.load_images(folder / "absent")
    (folder / "data_batch_2.bin").write_bytes(b"\0" * 100)
    with pytest.raises(InputError, match="data_batch_2"):
        mlp.load_images(folder)


def test_gradients_match_differences_of_the_loss(folder):
    images, rng = mlp.load_images(folder), np.random.default_rng(1)
    weights, push = (mlp.initial_weights(images, rng, hidden=7) for _ in range(2))
    ahead, behind = (
        mlp.loss(images, [W + h * D for W, D in zip(weights, push, strict=True)]) for h in (1e-6, -1e-6)
    )
    slope = sum((G * D).sum() for G, D in zip(mlp.gradients(images, weights), push, strict=True))
    assert (ahead - behind) / 2e-6 == pytest.approx(slope, rel=1e-6)


def test_line_search_on_the_digits_beats_every_fixed_first_step():
    pytest.importorskip("sklearn")
    images = mlp.load_images(per_class=20)
    weights = mlp.initial_weights(images, np.random.default_rng(0))
    assert images.substitute
    searched = mlp.train(images, weights, GD, 1).losses[1]
    assert all(searched <= mlp.train(images, weights, GD, 1, rate=r).losses[1] for r in np.linspace(0, 4, 20))
    for rate in (None, 0.02):
        losses = mlp.train(images, weights, POLAR_GD, 20, rate=rate).losses
        assert losses[-1] < losses[0] / 5
