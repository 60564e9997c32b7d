"""The two papers' simulations.

Seeded, ideal traces (no blur, no noise) at each paper's settings; [the papers](papers.md) has the figures and what they
show. Nothing here is timed. *Paper* is what the paper's text says, and *bound* is the Cramér-Rao bound. For Paul et al.
an error is the one that 68% of the traces stay within. For Smith et al. it is a mean absolute percentage error
(MAPE), and a list of four runs over 0.001, 0.01, 0.1 and 1 Pa·s. The `bayes` and `cnn` rows call `fit` and
`fit_network` as a user would, with the stiffness (0.25 µN/m), zero exposure and zero noise given; sampling can take a
figure below its bound. An error from 30 traces is itself uncertain by a sixth of its size, and one from 100 by a tenth.
"""

from benchmarks.papers import conventional, jeffreys, network, newtonian


def run():
    yield from jeffreys.figure_1()
    yield from jeffreys.figure_2()
    yield from jeffreys.table_1()
    runs = newtonian.survey()
    for figure in (conventional.figure_1, conventional.figure_3, conventional.figure_4, conventional.figure_5):
        yield from figure(runs)
    yield from network.figure_6(runs)
    yield from network.targets()
    yield from network.steps()
