import compileall
import gc
import importlib
import math
import os
import sys
import textwrap
import threading
import time
from importlib.util import find_spec
from pathlib import Path

import platformdirs
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.clocks import VirtualTime
from tests.in_process import AcquisitionThread

# The tests run side by side, so the threads of linear algebra would only spin while they wait for a core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(20_000)  # as the command does
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # where Qt without a screen finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(find_spec("matplotlib").origin).parent / "mpl-data/fonts/ttf"))
else:  # or each run would talk to the desktop's power manager
    os.environ["WAKEPY_FAKE_SUCCESS"] = "yes"
# With these, no test can search for real cameras: GigE discovery broadcasts on every network interface.
os.environ["PYLON_CAMEMU"] = "1"
os.environ.pop("GENICAM_GENTL64_PATH", None)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whichever modules are loaded, which depends on the order of the tests.
providers._get_local_constants = providers.Constants

FIRST = "test_fit.py", "test_a_day.py", "test_docs.py", "test_record.py", "test_one_answer.py", "test_any_fluid.py"

try:
    importlib.import_module("PyQt6.QtWidgets")
except ImportError as error:
    if os.environ.get("CI"):
        raise
    WITHOUT_QT = f"The window's tests were NOT run, because Qt does not load here: {error}. See the README."
    collect_ignore = ["app/gui"]
else:
    WITHOUT_QT = None
    os.environ["PYTEST_QT_API"] = "pyqt6"
    pytest_plugins = ["pytestqt.plugin"]


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # with PYTHONDONTWRITEBYTECODE, each child process would do this anew
        for package in config.rootpath.glob("*/__init__.py"):
            compileall.compile_dir(package.parent, quiet=2)
    config.addinivalue_line(
        "markers", "own_process: this module's cameras run in a process of their own, as a user's do"
    )


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """An idle worker takes tests from the end of the other's queue, so the long ones go first."""
    places = {name: place for place, name in enumerate(FIRST)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))


def pytest_collection_finish():
    gc.freeze()  # or each search for garbage would go through all the libraries and all the tests


def pytest_terminal_summary(terminalreporter):
    if WITHOUT_QT:
        terminalreporter.write_line(WITHOUT_QT, yellow=True)


@pytest.fixture(scope="session", autouse=True)
def private_user_folders(tmp_path_factory):
    """Keep unnamed runs, profiles and layouts out of the real user's folders, in child processes too."""
    home = tmp_path_factory.mktemp("user")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "WIN_PD_OVERRIDE_APPDATA"):
            patch.setenv(name, str(home))
        for name in ("XDG_STATE_HOME", "RHEOTRAP_DATA"):
            patch.setenv(name, str(home))
        assert platformdirs.user_data_path("rheotrap").is_relative_to(home)
        yield


@pytest.fixture
def virtual_time(monkeypatch):
    """For the simulated camera, the fakes of the SDKs, the driver and the check."""
    return VirtualTime().install(monkeypatch.setattr)


@pytest.fixture(scope="module", autouse=True)
def acquisition_on_a_thread(request):
    """Unless the module is marked `own_process`. Gives the real way to start it."""
    from rheotrap.app.measurement.acquisition import link

    real = link.start_process
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("own_process"):
            patch.setattr(link, "start_process", AcquisitionThread)
            for limit in ("SILENCE", "SILENCE_AT_STOP", "LONGEST_WAIT"):  # it waits while a test compiles
                patch.setattr(link, limit, math.inf)
        yield real


@pytest.fixture
def meddle(tmp_path, monkeypatch, acquisition_on_a_thread):
    """Has some code run first in each acquisition process that is started. It may import from the tests."""
    monkeypatch.setattr("rheotrap.app.measurement.acquisition.link.start_process", acquisition_on_a_thread)
    (folder := tmp_path / "site").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    def install(code):
        preamble = "import os, sys\nif sys.orig_argv[-1].endswith('acquisition'):\n"
        code = f"sys.path.append({str(Path(__file__).parent.parent)!r})\n{textwrap.dedent(code)}"
        # Whatever this Python's own sitecustomize does must still be done.
        own = Path(sys.modules["sitecustomize"].__file__).read_text() if "sitecustomize" in sys.modules else ""
        (folder / "sitecustomize.py").write_text(f"{own}\n{preamble}{textwrap.indent(code, ' ')}", encoding="utf-8")

    return install


@pytest.fixture(scope="module", autouse=True)
def no_thread_is_left_running():
    """One that outlives its test makes some later test fail now and then."""
    before = set(threading.enumerate())
    yield
    deadline = time.monotonic() + 60
    # A thread of compiled code that once called Python stays listed for good, and on Windows pytest times by a thread.
    while left := [t for t in set(threading.enumerate()) - before if not t.name.startswith(("Dummy", "pytest"))]:
        assert time.monotonic() < deadline, left
        time.sleep(0.01)
