"""`rheotrap cameras`."""

from .terminal import print_table, say


def cameras() -> None:
    """List the cameras, and say why one may be missing.

    The search for GigE cameras broadcasts on every network interface.
    """
    from ...drivers import list_cameras

    search = list_cameras()
    found = [(camera.address, camera.name, camera.serial or "") for camera in search.cameras]
    print_table([*found, ("sim", "Simulated camera", "")], ("--camera", "Model", "Serial number"))
    for hint in search.hints:
        say(hint, "yellow")
