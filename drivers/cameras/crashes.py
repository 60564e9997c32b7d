"""A maker's driver is compiled code, and can end the whole process that loaded it."""

import signal

WINDOWS_CODES = {3: "abort", 0xC0000005: "access violation", 0xC0000374: "heap corruption", 0xC0000409: "abort"}
SIGNALS = ("SIGABRT", "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE")


def crash_of(exit_code: int | None) -> str | None:
    """How a process crashed, or `None` if it ended in any other way, as by being killed."""
    by_signal = {-getattr(signal, name): name for name in SIGNALS if hasattr(signal, name)}
    code = exit_code or 0
    return (by_signal | WINDOWS_CODES).get(code) or (f"error {code:#x}" if code >= 0xC0000000 else None)


def driver_crashed(address: str, how: str) -> str:
    place = address.split(",")[0].split("#")[0]
    driver = "Basler's pylon" if place.lower().startswith("basler") else f"the GenTL producer {place[6:]}".rstrip()
    return f"The camera's driver, {driver}, crashed ({how}). Reconnect the camera, and update its maker's software."
