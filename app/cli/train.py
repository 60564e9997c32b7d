"""`rheotrap train`."""

import importlib.util
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..files.output import new_file
from . import options
from .terminal import progress_bar, say


def train(
    output: Annotated[Path, typer.Option("--output", "-o", help="The .npz file for the weights.")],
    seed: Annotated[int, typer.Option(min=0, help="The shipped weights come from seed 0.")] = 0,
    effort: Annotated[float, typer.Option(min=0.001, max=100, help="Scales the length of the training.")] = 1.0,
    overwrite: options.Overwrite = False,
) -> None:
    """Train the network of --method cnn on simulated traces. Needs PyTorch."""
    if importlib.util.find_spec("torch") is None:
        raise InputError("Training needs PyTorch: pip install torch. The shipped network runs without it.")
    with new_file(output, overwrite) as temporary, progress_bar() as show:
        from ...analysis.network.trained import save_networks
        from ..training.run import train_networks

        save_networks(temporary, train_networks(seed, effort, show))
    say(f"Wrote {output}.")
