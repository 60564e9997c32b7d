"""A shortcut that opens the window, without a console."""

import ctypes
import shlex
import shutil
import sys
import sysconfig
import uuid
from pathlib import Path
from typing import Any

from platformdirs import user_desktop_path

from .errors import InputError
from .files.output import new_file

LAUNCHER = "rheotrap-window"


def launcher() -> str:
    found = shutil.which(LAUNCHER, path=sysconfig.get_path("scripts")) or shutil.which(LAUNCHER)
    if found is None:
        raise InputError(f"The launcher {LAUNCHER} is missing. Install rheotrap again with pip.")
    return found


def make_shortcut(folder: Path | None = None) -> Path:
    """By default on the desktop. An earlier one is replaced, since rheotrap may have moved."""
    target = launcher()
    suffix = {"win32": ".lnk", "darwin": ".command"}.get(sys.platform, ".desktop")
    path = (folder or user_desktop_path()).absolute() / f"rheotrap{suffix}"
    with new_file(path, overwrite=True) as temporary:
        if suffix == ".lnk":
            _write_windows_link(temporary, target)
        else:
            text = _desktop_entry(target) if suffix == ".desktop" else f"#!/bin/sh\nexec {shlex.quote(target)}\n"
            temporary.write_text(text, encoding="utf-8")
            temporary.chmod(0o755)
    return path


def _desktop_entry(target: str) -> str:
    quoted = target.translate({ord("\\"): "\\" * 4, ord("%"): "%%"} | {ord(sign): "\\\\" + sign for sign in '"`$'})
    return f'[Desktop Entry]\nType=Application\nName=rheotrap\nExec="{quoted}" %f\nTerminal=false\n'


def _write_windows_link(path: Path, target: str) -> None:
    """Through the shell's COM object. A method is known by its place in the interface."""
    windows: Any = ctypes

    def guid(first: int) -> bytes:
        return uuid.UUID(f"{first:08x}-0000-0000-c000-000000000046").bytes_le

    def call(interface: ctypes.c_void_p, place: int, *arguments: Any) -> None:
        methods = ctypes.cast(interface, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
        windows.WINFUNCTYPE(windows.HRESULT, *[ctypes.c_void_p] * (1 + len(arguments)))(methods[place])(
            interface, *arguments
        )

    shell_link, shell_link_interface, persist_file = guid(0x21401), guid(0x214F9), guid(0x10B)
    query_interface, release, save, set_working_directory, set_path = 0, 2, 6, 9, 20
    link, file = ctypes.c_void_p(), ctypes.c_void_p()
    windows.windll.ole32.CoInitialize(None)
    windows.oledll.ole32.CoCreateInstance(shell_link, None, 1, shell_link_interface, ctypes.byref(link))
    call(link, set_path, ctypes.c_wchar_p(target))
    call(link, set_working_directory, ctypes.c_wchar_p(str(Path.home())))
    call(link, query_interface, persist_file, ctypes.byref(file))
    call(file, save, ctypes.c_wchar_p(str(path)), 1)
    call(file, release)
    call(link, release)
