import importlib.util

import numpy as np
import pytest

from rheotrap.analysis.network import WINDOWS, load_networks
from rheotrap.analysis.network.trained import Network, run_layers, save_networks, shipped_networks
from rheotrap.app.cli.main import run
from rheotrap.app.training.calibrate import calibrate
from rheotrap.app.training.examples import simulate_examples

needs_torch = pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="PyTorch is in the train extra")


def mean_error(weights, window=50):
    examples, rows = simulate_examples(window, 100, 32, np.random.default_rng(7)), np.arange(100)
    estimates, _ = run_layers(weights, *examples.inputs(rows, np.ones(3, bool)))
    return np.abs((estimates.reshape(100, 32) - examples.targets(rows)).mean(axis=1)).mean()


@needs_torch
def test_training_learns_and_repeats_for_a_seed():
    from rheotrap.app.training.optimise import initial_weights, optimise

    def train(steps, seed):
        return optimise(50, steps, np.random.default_rng(seed), lambda: None)

    assert mean_error(train(200, 0)) < 0.4 * mean_error(initial_weights(50, np.random.default_rng(0)))
    first, again, other = (train(3, seed)["output"] for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_calibration_finds_a_bias_and_an_understated_error():
    shipped = shipped_networks()[50].weights
    spoilt = {**shipped, "output_bias": shipped["output_bias"] + np.float32([0.1, -np.log(2)])}
    table = calibrate(50, spoilt, 150, np.random.default_rng(0))
    assert np.median(table.biases) == pytest.approx(0.1, rel=0.2)
    assert np.median(table.scales) == pytest.approx(2, rel=0.2)


def test_saved_networks_load_again(tmp_path):
    save_networks(tmp_path / "w.npz", shipped_networks())
    loaded: dict[int, Network] = load_networks(tmp_path / "w.npz")
    assert tuple(loaded) == WINDOWS
    np.testing.assert_array_equal(loaded[100].weights["wide"], shipped_networks()[100].weights["wide"])
    np.testing.assert_array_equal(loaded[500].calibration.biases, shipped_networks()[500].calibration.biases)


@needs_torch
def test_the_command_writes_weights_and_replaces_nothing(tmp_path, capsys):
    arguments = ["train", "-o", str(tmp_path / "w.npz"), "--effort", "0.001"]
    assert run(arguments) == 0
    assert all(np.isfinite(network.calibration.biases).all() for network in load_networks(tmp_path / "w.npz").values())
    assert run(arguments) == 1
    assert "already exists" in capsys.readouterr().err


def test_without_pytorch_the_command_says_how_to_get_it(tmp_path, capsys, monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name, *rest: None if name == "torch" else find_spec(name))
    assert run(["train", "-o", str(tmp_path / "w.npz")]) == 1
    assert "pip install torch" in capsys.readouterr().err
