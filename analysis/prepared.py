"""The first step of the estimators that have no likelihood of their own: the ACF fits and the network."""

from dataclasses import dataclass, replace

from .conditions import Conditions
from .errors import AnalysisError
from .estimator import fit
from .notices import Caveat
from .result import Result
from .summary.cleaning import cleaned
from .trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Prepared:
    reference: Result
    """The Bayesian fit, which says what kind of record this is."""
    trajectory: Trajectory
    """Cleaned as the fit saw it, and along the trap's own axes."""

    @classmethod
    def of(cls, trajectory: Trajectory, conditions: Conditions, model: str = "auto") -> "Prepared":
        reference = fit(trajectory, conditions, model)
        if reference.model == "undetermined":
            raise AnalysisError(reference.warnings[0].message)
        if reference.warning(Caveat.JOLTED):
            raise AnalysisError("The bead was jolted, which this method cannot allow for. Use the Bayesian fit.")
        if cause := reference.why_not_thermal:
            raise AnalysisError(f"{cause}, and this method holds only for thermal motion. Use the Bayesian fit.")
        kept = tuple(notice for notice in reference.warnings if notice.code != Caveat.UNDETERMINED)
        return cls(replace(reference, warnings=kept), cleaned(trajectory).rotated(reference.rotation))
