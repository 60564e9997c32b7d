import numpy as np

from rheotrap.app.files.tables import TableOptions, read_beads

COUNT, RATE = 60, 250.0
TIMES = np.arange(COUNT) / RATE
NANOMETRES = np.random.default_rng(0).normal(0, 40, (COUNT, 2)).round(4)
METRES = 1e-9 * NANOMETRES


def lines(*columns, separator=","):
    return [separator.join(str(cell) for cell in row) for row in zip(*columns, strict=True)]


def clean(header="t_s,x_nm,y_nm"):
    return "\n".join([header, *lines(TIMES, *NANOMETRES.T)]) + "\n"


def saved(folder, text, name="table.csv"):
    (folder / name).write_text(text if isinstance(text, str) else "\n".join(text), encoding="utf-8", newline="")
    return folder / name


def read(path, **options):
    (bead,) = read_beads(path, TableOptions(**options))
    return bead


def check(bead, positions=METRES, rate=RATE, codes=()):
    np.testing.assert_allclose(bead.trajectory.positions, positions, rtol=1e-9)
    np.testing.assert_allclose(bead.trajectory.rate, rate, rtol=1e-6)
    assert {notice.code for notice in bead.warnings} == set(codes)


def without(rows):
    positions = METRES.copy()
    positions[rows] = np.nan
    return positions
