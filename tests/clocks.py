"""Time that passes only when somebody waits, so that no test depends on how busy the computer is."""

import importlib
import math

ON_THE_CLOCK = (
    "app.measurement.check.filming",
    "drivers.cameras.camera",
    "fake_hardware.camera",
    "fake_hardware.delivery",
)


class VirtualTime:
    """Stands in for the module `time`, on one thread at a time."""

    def __init__(self):
        self.now = 100.0

    def perf_counter(self):
        self.now += 1e-6
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def install(self, assign=setattr):
        for name in ON_THE_CLOCK:
            assign(importlib.import_module(f"rheotrap.{name}"), "time", self)
        return self

    def pace(self, device_type, rate, assign=setattr):
        """An emulator is as slow as the computer is busy. This hands over its frames on time, by this clock."""
        start, grab, due = device_type.start, device_type.grab, math.inf

        def started(device, buffers):
            nonlocal due
            start(device, buffers)
            due = self.now + 1 / rate

        def paced(device, timeout):
            nonlocal due
            if self.now < due:
                if not timeout:
                    return None
                self.now = due + min(timeout, 0.03) * rate // 1 / rate  # several at once, as a reader finds them
            due += 1 / rate
            return grab(device, 60)

        assign(device_type, "start", started)
        assign(device_type, "grab", paced)
