import numpy as np
import pytest

from rheotrap.analysis import AnalysisError, Fluid, MaxwellMode
from rheotrap.analysis.moduli import FluidCurves
from rheotrap.analysis.rheometer import fit_rheometer

OMEGA = np.geomspace(0.1, 1000, 21)
EXACT = FluidCurves.of(Fluid.jeffreys(1e-3, 0.02, 0.3), OMEGA)
TRUTH = {"viscosity": 0.021, "solvent_viscosity": 1e-3, "polymer_viscosity": 0.02, "relaxation_time": 0.3}


@pytest.mark.parametrize("columns", [("storage", "loss"), ("viscosity",), ("loss",)])
def test_intervals_cover(columns):
    rng, covered = np.random.default_rng(0), []
    for _ in range(20):
        found = fit_rheometer(OMEGA, **{name: getattr(EXACT, name) * rng.lognormal(0, 0.05, 21) for name in columns})
        assert all(estimate.precision < 0.25 for estimate in found.parameters.values())
        covered += [found.parameters[name].covers(truth) for name, truth in TRUTH.items()]
    assert np.mean(covered) >= 0.88


def test_order_and_unusable_cells_do_not_matter():
    storage = np.r_[-1e-4, np.nan, 0.0, EXACT.storage[3:]]
    found = fit_rheometer(OMEGA[::-1], storage=storage[::-1], loss=EXACT.loss[::-1], viscosity=np.ones(21))
    assert {name: estimate.value for name, estimate in found.parameters.items()} == pytest.approx(TRUTH)
    assert (found.points, found.warnings) == (39, ())


def test_a_newtonian_sweep_has_no_relaxation_time():
    for seed in range(5):
        found = fit_rheometer(OMEGA, viscosity=1e-3 * np.random.default_rng(seed).lognormal(0, 0.02, 21))
        assert found.parameters["relaxation_time"].value is None
        assert found.parameters["viscosity"].covers(1e-3)


def test_a_sweep_above_the_relaxation_has_no_zero_shear_viscosity():
    high = OMEGA > 60
    scatter = np.random.default_rng(0).lognormal(0, 0.05, high.sum())
    assert fit_rheometer(OMEGA[high], viscosity=EXACT.viscosity[high] * scatter).parameters["viscosity"].value is None


def test_a_broad_spectrum_is_a_poor_fit_for_one_mode():
    broad = FluidCurves.of(Fluid(1e-3, (MaxwellMode(5e-3, 0.01), MaxwellMode(0.05, 3.0))), OMEGA)
    assert fit_rheometer(OMEGA, storage=broad.storage, loss=broad.loss, model="jeffreys").warnings[0].code == "poor_fit"
    assert fit_rheometer(OMEGA, storage=broad.storage, loss=broad.loss).model == "maxwell:2"


S = 1j * OMEGA
FLUIDS = {
    "oil": (0.4 * S, "newtonian", {"viscosity": 0.4}),
    "gel": (30 + 0.2 * S, "kelvin-voigt", {"plateau_modulus": 30, "solvent_viscosity": 0.2}),
    "cell": (200 * S**0.25, "power-law", {"exponent": 0.25}),
    "Rouse": (S * sum(0.02 / (p**2 + 0.5 * S) for p in range(1, 5000)), "spectrum", {"viscosity": 0.02 * np.pi**2 / 6}),
}


@pytest.mark.parametrize("name", FLUIDS)
def test_the_model_suits_the_sample(name):
    modulus, model, truths = FLUIDS[name]
    rng, covered = np.random.default_rng(1), []
    for _ in range(5):
        read = modulus * np.exp(rng.normal(0, 0.02, 21) + 1j * rng.normal(0, 0.01, 21))
        found = fit_rheometer(OMEGA, storage=read.real, loss=read.imag)
        assert found.model == model
        assert (found.parameters["viscosity"].value is None) == ("viscosity" not in truths)
        assert all(found.parameters[key].value == pytest.approx(truth, rel=0.05) for key, truth in truths.items())
        covered += [found.parameters[key].covers(truth) for key, truth in truths.items()]
    assert np.mean(covered) >= 0.8


@pytest.mark.parametrize("floor", ["zero", "negative", "constant", "stray", "inertia"])
def test_a_storage_modulus_at_the_floor_is_no_elasticity(floor):
    omega, rng = np.geomspace(0.5, 80, 12), np.random.default_rng(2)
    storage = {
        "zero": 0 * omega,
        "negative": rng.normal(0, 3e-4, 12),
        "constant": np.full(12, 2e-4),
        "stray": np.where(omega < 1, 8e-4, 1e-7),
        "inertia": 2e-6 * omega**2,
    }[floor]
    found = fit_rheometer(omega, storage=storage, loss=0.006 * omega * rng.normal(1, 0.01, 12))
    assert (found.model, list(found.stated), found.warnings) == ("newtonian", ["viscosity"], ())
    assert found.parameters["viscosity"].value == pytest.approx(0.006, rel=0.015)


@pytest.mark.parametrize(("floor", "scatter"), [(1e-3, 0.02), (2e-3, 0.4), (6e-3, 0.1)])
@pytest.mark.parametrize("polymer", [0.0, 0.03])
def test_a_level_floor_of_a_few_millipascal_is_no_gel(floor, scatter, polymer):
    rng = np.random.default_rng(3)
    read = (2e-3 * S + polymer * S / (1 + 0.05 * S)) * rng.lognormal(0, 0.02, 21)
    found = fit_rheometer(OMEGA, storage=np.maximum(read.real, floor * rng.lognormal(0, scatter, 21)), loss=read.imag)
    assert found.model == ("jeffreys" if polymer else "newtonian")
    assert polymer or [warning.code for warning in found.warnings] == ["instrument_floor"]
    assert found.parameters["viscosity"].value == pytest.approx(2e-3 + polymer, rel=0.04)


def test_a_weak_gel_above_the_floor_stays_one():
    read = (0.03 + 2e-3 * S) * np.random.default_rng(4).lognormal(0, 0.02, 21)
    assert fit_rheometer(OMEGA, storage=read.real, loss=read.imag).parameters["plateau_modulus"].covers(0.03)


def test_bad_input_is_named():
    with pytest.raises(AnalysisError, match="there are 0"):
        fit_rheometer(OMEGA)
    with pytest.raises(AnalysisError, match="each frequency"):
        fit_rheometer(OMEGA, viscosity=[1.0, 2.0])
