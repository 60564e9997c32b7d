"""Finding and opening cameras. An SDK is loaded, and cameras are searched for, only when these are called."""

import contextlib
import importlib
import importlib.util
import logging
import pickle
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..errors import SourceError
from .camera import GenICamCamera
from .code_page import require_system_letters
from .crashes import crash_of, driver_crashed
from .device import describe
from .found import CameraSearch
from .producers import NO_PRODUCER, installed_producers, producers_named
from .usb import usb_hints

log = logging.getLogger(__name__)

SEARCH_SECONDS = 60.0
SDKS = {"basler": ("Basler", ["pypylon"]), "gentl": ("GenTL", ["genicam", "harvesters"])}


def read_address(address: str) -> tuple[str, str, dict[str, str]]:
    """The kind of camera, which one of that kind, and the features to set. No SDK is loaded for this."""
    place, *settings = re.split(r",\s*(?=\w+=)", address.strip())
    assignments = dict(setting.split("=", 1) for setting in settings)
    match = re.fullmatch(r"(basler|gentl)(?::|(?=#)|$)(.*)", place, re.IGNORECASE)
    if match is None:
        raise SourceError(f"There is no camera {place!r}. Use sim, basler, basler:SERIAL or gentl:PRODUCER.")
    return match[1].lower(), match[2].strip(), assignments


def open_camera(address: str) -> GenICamCamera:
    """`basler[:SERIAL]` or `gentl[:PRODUCER][#SERIAL]`, then any features to set, each as `,Name=value`."""
    kind, rest, assignments = read_address(address)
    if kind == "basler":
        arguments = (rest or None,)
    else:
        name, serial = rest.rsplit("#", 1) if "#" in rest and not Path(rest).is_file() else (rest, "")
        arguments = (producers_named(name), serial or None)
    with _sdk(kind, "The camera cannot be opened", "Close any other program that uses it.") as sdk:
        device = sdk.open_device(*arguments)
    return GenICamCamera(device, assignments)


def list_cameras() -> CameraSearch:
    """Asks pylon and every installed GenTL producer. Looking for GigE cameras broadcasts on the local networks."""
    producers = installed_producers()
    with ThreadPoolExecutor() as pool:
        searches = list(pool.map(_search_apart, ["basler", *(f"gentl:{producer}" for producer in producers)]))
    hints = [*usb_hints(), *([] if producers else [NO_PRODUCER]), *(hint for each in searches for hint in each.hints)]
    return CameraSearch(tuple(camera for each in searches for camera in each.cameras), tuple(dict.fromkeys(hints)))


def search_with(driver: str) -> CameraSearch:
    """`basler`, or `gentl:` and a producer's file."""
    kind, _, producer = driver.partition(":")
    try:
        with _sdk(kind, f"The search with {producer or 'pylon'} failed") as sdk:
            return CameraSearch(tuple(sdk.find(Path(producer)) if producer else sdk.find()), ())
    except SourceError as error:
        return CameraSearch((), (str(error),))


def _search_apart(driver: str) -> CameraSearch:
    """In a process of its own, so that a driver that crashes or hangs takes nothing with it."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", str(__package__), driver],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SEARCH_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        return CameraSearch((), (f"The search with {driver} gave no answer in {SEARCH_SECONDS:g} s.",))
    if done.stderr:
        log.warning("The search with %s printed: %s", driver, done.stderr.decode(errors="replace"))
    if done.stdout:  # some drivers crash only as they are unloaded
        return pickle.loads(done.stdout)
    return CameraSearch((), (driver_crashed(driver, crash_of(done.returncode) or f"exit code {done.returncode}"),))


@contextlib.contextmanager
def _sdk(kind: str, failure: str, advice: str = "") -> Iterator[Any]:
    sdk = _load(kind)
    try:
        yield sdk
    except sdk.ERRORS as error:
        raise SourceError(f"{failure}: {describe(error)}. {' '.join(usb_hints()) or advice}".strip()) from error


def _load(kind: str) -> Any:
    cameras, packages = SDKS[kind]
    for package in packages:
        if (spec := importlib.util.find_spec(package)) is None:
            raise SourceError(
                f"{cameras} cameras need {package}, which is not installed: it had no build for this computer "
                f"(Python {platform.python_version()}, {platform.system()}, {platform.machine()}), or was removed. Try "
                f"pip install {packages[-1]}, or install rheotrap under a Python that the README names."
            )
        if kind == "basler":  # importing it from such a folder aborts the process
            require_system_letters(Path(spec.origin or ""), package, "Install rheotrap")
    try:
        return importlib.import_module(f".{kind}", __package__)
    except (ImportError, OSError) as error:
        raise SourceError(f"{packages[-1]} cannot be loaded: {error}. Install it again with pip.") from error
