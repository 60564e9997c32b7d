import ast

import numpy as np

from rheotrap.app.files.tables.arrays import open_numpy
from rheotrap.drivers.video import open_video


def test_a_sound_file_is_not_called_damaged_when_pythons_parser_stumbles(tmp_path, monkeypatch):
    def stumbling(text, real=ast.literal_eval):
        stumbles.append(text)
        if len(stumbles) % 2:
            raise SystemError("AST constructor recursion depth mismatch (before=96, after=102)")
        return real(text)

    stumbles = []
    np.save(tmp_path / "video.npy", np.zeros((3, 16, 16), np.uint8))
    np.save(tmp_path / "table.npy", np.ones((100, 2)))
    np.savez(tmp_path / "table.npz", positions=np.ones((100, 2)))
    monkeypatch.setattr(ast, "literal_eval", stumbling)
    with open_video(tmp_path / "video.npy") as video:
        assert video.info.frame_count == 3
    assert open_numpy(tmp_path / "table.npy", None) and open_numpy(tmp_path / "table.npz", None)
    assert len(stumbles) >= 6
