"""The commands as functions. Each returns what its command prints."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from ..cli.inputs import known_settings
from ..cli.terminal import warn
from ..errors import InputError
from ..files.amendments import read_amendments
from ..files.output import check_report
from ..files.series_folder import is_series
from ..measurement import offline
from ..measurement.opening import Overrides, resolve
from ..progress import quiet
from .calling import as_library, call, options_of
from .data import AnyPath, Data, as_file, is_path, load, temporary_folder
from .results import Plan, Result, Results, result_of
from .series import Series

if TYPE_CHECKING:
    import pandas as pd


def _paths(source: Any) -> list[str] | None:
    sources = source if isinstance(source, list | tuple) else [source]
    return list(map(os.fspath, sources)) if sources and all(map(is_path, sources)) else None


def _tell_of_failures(outcomes: list[Any], tolerated: bool) -> None:
    for failure in (outcome for outcome in outcomes if isinstance(outcome, offline.Failure)):
        error = failure.error
        if failure.path.name not in str(error):
            error.args = (f"{failure.path}: {error}",)
        if not tolerated:
            with as_library():
                raise error
        warn(f"A run is left out. {error}")


@overload
def analyze(source: list[str] | list[Path] | Series, **options: Any) -> Results: ...  # pyright: ignore[reportOverlappingOverload]
@overload
def analyze(source: Any, **options: Any) -> Result: ...
def analyze(source: Any, **options: Any) -> Result | Results:
    """Find the trap's stiffness and the fluid's viscosity and viscoelasticity, as `rheotrap analyze` does.

        result = rt.analyze("run.csv", radius=1e-6, temperature="22C")
        result.parameters["viscosity"].value

    `source` is anything that `load` takes or returns, and gives a `Result`. A list of files, a name with wildcards
    or a series gives `Results`. A file that cannot be analysed raises its error, but in a series only a warning.

    Options are named as the command's, with underscores, and are numbers in SI units or text with a unit:

    - the set-up: `radius`, `temperature`, `rate`, `exposure`, `pixel_size`, `height`, `profile`;
    - the file: `columns`, `unit`, `sheet`, `bead`, `bead_at`, `reference_at`, `tracker`, `background`;
    - calibrations: `stiffness` or `water`, `noise` or `stuck`, and uncertainties such as `radius_uncertainty`;
    - the analysis: `model`, `method`, `start`, `end`, `two_step`, `free_beads`, `changes`;
    - only with files: `keep`, `rheometer`, outputs such as `moduli="moduli.csv"`, and `jobs`.

    `rheotrap analyze --help` lists them all. No process is started unless `jobs` is above 1; a script then needs
    `if __name__ == "__main__":` around the call.
    """
    from ..cli.analyze import analyze as command

    settings = {name: value for name, value in options.items() if name in options_of(known_settings)}
    if (paths := _paths(source)) is None:
        if for_files := sorted((options.keys() - settings.keys()) & options_of(command).keys()):
            raise InputError(f"The option {for_files[0]} needs the name of a file as the source.")
        data = load(source, **options)
        with as_library():
            return result_of(offline.analyse(data._dataset), functools.partial(load, data))
    outcomes = call(command, options | {"files": paths, "jobs": options.get("jobs") or 1})
    analyses = [outcome for outcome in outcomes if isinstance(outcome, offline.Analysis)]
    _tell_of_failures(outcomes, tolerated=bool(analyses) and all(is_series(Path(path)) for path in paths))
    results = Results(result_of(a, functools.partial(load, a.path.absolute(), **settings)) for a in analyses)
    return results[0] if is_path(source) and Path(source).exists() and not is_series(Path(source)) else results


def track(video: Any, output: AnyPath | None = None, **options: Any) -> "pd.DataFrame":
    """Follow a bead through a video, a folder of images, a recording's frames or an array of frames.

    Returns the table of `rheotrap track`, which `analyze` takes: `frame`, `t_s`, `x_px`, `y_px`, `quality` and
    `flags`. It is written only if an `output` is named. The options are `rate`, `bead`, `bead_at`,
    `reference_at`, `tracker`, `background`, `sheet` and `overwrite`.
    """
    import pandas as pd

    from ..cli.track import track as command

    with as_file(video) as (path, _), temporary_folder() as folder:
        table = Path(output or folder / "track.csv")
        call(command, options | {"video": path, "output": table})
        frame = pd.read_csv(table)
        kept = resolve(Overrides(), read_amendments(table)).settings.said()
    frame.attrs["rheotrap"] = {name: value for name, value in kept.items() if name in options_of(known_settings)}
    return frame


def record(output: AnyPath | None = None, **options: Any) -> Result | None:
    """Measure with a camera until the fluid is known well enough, or for a `duration`, and save the recording.

        result = rt.record("run.h5", camera="sim", duration="3s")

    Returns `None` if the run has no estimate, as with `stuck=True`. The options are those of `rheotrap record`, such
    as `camera`, `profile`, `radius`, `temperature`, `pixel_size`, `rate`, `exposure`, `precision` and `save_video`.
    The camera runs in a process of its own for the time of the call. A run that fails or is interrupted raises an
    error, after what was measured has been saved.
    """
    from ..cli.record import record as command

    outcome = call(command, options | {"output": output})
    return analyze(outcome.path) if outcome.result else None


@overload
def simulate(output: AnyPath, **options: Any) -> Path: ...
@overload
def simulate(output: None = None, **options: Any) -> Data: ...
def simulate(output: AnyPath | None = None, **options: Any) -> Data | Path:
    """Simulate a trapped bead: by default, one of radius 1 µm in water, for 10 s at 1000 Hz.

        data = rt.simulate(polymer_viscosity="10mPa.s", relaxation_time=0.1, duration=60, seed=1)

    Returns `Data` that know the radius, temperature and exposure, as an experimenter would, but not the fluid or the
    trap. With an `output`, it writes a table (.csv) or a video (.tif, .npy, .h5, .avi, .mkv) and returns its path.
    The options are those of `rheotrap simulate`, such as `viscosity`, `stiffness`, `rate`, `noise` and `drift`.
    """
    from ..cli.simulate import simulate as command

    if output is not None:
        call(command, options | {"output": output})
        return Path(output)
    with temporary_folder() as folder:
        simulation = call(command, options | {"output": folder / "simulated.csv"})
        known = {"radius": simulation.radius, "temperature": simulation.temperature}
        known["exposure"] = options.get("exposure") or 0.0
        data = load(folder / "simulated.csv", rate=simulation.rate, **known)
    return Data(data.trajectory, known, data._dataset)


def plan(**options: Any) -> Plan:
    """Predict how long a measurement takes and how precise it will be.

        rt.plan(viscosity="5mPa.s", stiffness="2uN/m", precision=0.02).duration

    The options are those of `rheotrap plan`, such as `polymer_viscosity`, `relaxation_time`, `radius`, `rate`,
    `noise` and `duration`. With `drive="stage"` or `"trap"` it designs a drive, within `reach` and `bead_motion`, and
    writes it to the files that `waveform` names.
    """
    from ..cli.plan import plan as command

    forecast, of_drive = call(command, options)
    return Plan(**vars(forecast), **of_drive)


def report(source: Any, output: AnyPath, overwrite: bool = False, **options: Any) -> Path:
    """Write a PDF with the figures, results, settings and methods, and return its path.

    `source` is a `Result`, or anything that `analyze` takes, with its options. Several files or a series give one
    report of them all.
    """
    from ..cli.report import report as command
    from ..files.report.document import save_report

    output = Path(output)
    if (paths := _paths(source)) is not None:
        files = {"files": paths, "output": output, "overwrite": overwrite, "jobs": options.get("jobs") or 1}
        _tell_of_failures(call(command, options | files), tolerated=True)  # the report lists them
        return output
    if isinstance(source, Results) or (isinstance(source, Result) and options):
        raise InputError("Give one result as it is, or the files with their options.")
    with as_library():
        check_report(output, overwrite)
        result = source if isinstance(source, Result) else analyze(source, **options)
        save_report([result._with("curves")], None, [], output, overwrite, quiet)
    return output
