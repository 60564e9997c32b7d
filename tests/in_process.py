"""The acquisition on a thread, behind the same pipes. A process of its own would spend a second on its imports."""

import os
import subprocess
import threading


class AcquisitionThread:
    """Stands in for `subprocess.Popen`."""

    pid = None

    def __init__(self):
        from rheotrap.app.measurement.acquisition.process import AcquisitionProcess

        (commands, self.stdin), (self.stdout, replies) = (
            (os.fdopen(reading, "rb"), os.fdopen(writing, "wb")) for reading, writing in (os.pipe(), os.pipe())
        )
        self._thread = threading.Thread(target=AcquisitionProcess(commands, replies).serve, daemon=True)
        self._thread.start()

    def poll(self):
        return None if self._thread.is_alive() else 0

    def wait(self, timeout=None):
        self._thread.join(timeout)
        if self._thread.is_alive():
            raise subprocess.TimeoutExpired("acquisition", timeout)
        return 0

    def kill(self):
        """A thread cannot be killed. It ends when its commands do."""
