"""Copies of outside files in a series' folder, so that the folder can be moved."""

import shutil
from pathlib import Path

from ....drivers.video import is_video, open_video
from ...errors import InputError
from ...files.output import unused
from ...files.recording import is_recording
from ...files.series import Series
from ...files.series_folder import IMPORTED
from ...progress import OnProgress, quiet
from ...results.recipe import Settings
from ...units import format_number

_CHUNK_BYTES = 2**24


def is_footage(path: Path) -> bool:
    """A video or a folder of images, but none of our own recordings."""
    return not is_recording(path) and is_video(path)


def copy_into(series: Series, path: Path, settings: Settings, progress: OnProgress = quiet) -> Path:
    """A video gets a folder of its own, with the other files of its set and the image of its empty field."""
    if not is_footage(path):
        return series.copy_in(path, IMPORTED, share=False)
    files = _files_of(path, settings.sheet)
    if settings.background and (background := Path(settings.background)).exists():
        field = _files_of(background, None) if background.is_dir() else {Path(background.name): background}
        if any(files.setdefault(name, file) != file for name, file in field.items()):
            raise InputError(f"The empty field and the video are both named {background.name}. Rename one of them.")
    folder = unused(series.folder / IMPORTED / path.stem)
    folder.mkdir(parents=True)
    try:
        _copy(files, folder, progress)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder / path.name


def _files_of(video: Path, film: str | None) -> dict[Path, Path]:
    """By their places below the folder that holds the video."""
    if video.is_dir():
        files = list(video.rglob("*"))
    else:
        with open_video(video, film) as opened:
            files = [video, *map(video.with_name, opened.companions)]
    return {file.relative_to(video.parent): file for file in files if file.is_file()}


def _copy(files: dict[Path, Path], folder: Path, progress: OnProgress) -> None:
    size, done = sum(file.stat().st_size for file in files.values()), 0
    if size > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"A copy of the video needs {format_number(size / 1e9)} GB, but the series' disk has "
            f"{format_number(free / 1e9)} GB free. Move the video into the series' folder, or track it and add its "
            "positions."
        )
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with file.open("rb") as source, (folder / name).open("xb") as copy:
            while chunk := source.read(_CHUNK_BYTES):
                done += copy.write(chunk)
                progress(f"Copying {name.parts[0]} into the series", done / size)
