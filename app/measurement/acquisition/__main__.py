"""Entry point of the acquisition process. Its standard input and output are the pipes to its parent."""

import faulthandler
import gc
import os
import sys

if __name__ == "__main__":
    # Moved aside, so that nothing that a camera's SDK prints can get into them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)

    from ...log import start_log

    start_log(take_output=True)
    # Threads that wait for a camera or the disk must get the interpreter back at once.
    sys.setswitchinterval(0.001)
    # The libraries' many objects live to the end, and each search for garbage among them stops the grab thread.
    gc.set_threshold(20_000)

    from .process import AcquisitionProcess

    AcquisitionProcess(incoming, outgoing).serve()
    faulthandler.disable()
    # A thread may be stuck in an SDK or in the compiler, and all that matters is on disk.
    os._exit(0)
