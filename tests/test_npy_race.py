import ast
import gc

import numpy as np

from rheotrap.app.files.tables.arrays import open_numpy
from rheotrap.drivers.video import open_video


def test_a_sound_file_is_not_called_damaged_while_other_source_is_parsed(tmp_path):
    def parse_as_another_thread_would(phase, info):
        ast.parse("f(a, [b])")

    np.save(tmp_path / "video.npy", np.zeros((3, 16, 16), np.uint8))
    np.save(tmp_path / "table.npy", np.ones((100, 2)))
    np.savez(tmp_path / "table.npz", positions=np.ones((100, 2)))

    def open_all():
        with open_video(tmp_path / "video.npy") as video:
            assert video.info.frame_count == 3
        assert open_numpy(tmp_path / "table.npy", None) and open_numpy(tmp_path / "table.npz", None)

    open_all()  # so that no module is imported, and so parsed, below
    threshold = gc.get_threshold()
    gc.callbacks.append(parse_as_another_thread_would)
    gc.set_threshold(1, 10**6, 10**6)
    try:
        open_all()
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.remove(parse_as_another_thread_would)
