"""What the OME-XML of a TIFF says: which page of which file holds each plane, and when it was taken."""

import math
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import tifffile

from .films import PLANE, SECONDS, Film, film_name
from .stack import check_size


def ome_films(path: Path, description: str, colours: int) -> dict[str, Film]:
    """The films that have a plane in this file."""
    root = ElementTree.fromstring(description)
    own, master = root.get("UUID"), path
    if (pointer := root.find("{*}BinaryOnly")) is not None:
        # A large set keeps its description in one of its files only.
        master = path.with_name(_plain_name(pointer.get("MetadataFile", "")) or path.name)
        if not master.is_file():
            return {}
        is_tiff = master.suffix.lower() in (".tif", ".tiff")
        root = ElementTree.fromstring((tifffile.tiffcomment(master) or "") if is_tiff else master.read_bytes())
    links = {_plain_name(link.get("FileName", "")): link.text for link in root.iterfind(".//{*}TiffData/{*}UUID")}
    # A file that was renamed is still known by its identifier.
    renamed = {name: path.name for name, identifier in links.items() if identifier == own or len(links) == 1}
    files = list(dict.fromkeys([path.name, *(renamed.get(name, name) for name in links), master.name]))
    numbers = {name: number for number, name in enumerate(files)}
    numbers |= dict.fromkeys(renamed, 0)

    films, images, before = {}, root.findall("{*}Image/{*}Pixels"), 0
    for place, pixels in enumerate(images):
        planes = _planes(pixels, colours, numbers, before)
        before += planes.size
        if planes.size == max(planes.shape):
            # A film that was saved as a stack of slices or channels.
            planes = planes.reshape(1, 1, -1)
        interval = _seconds(pixels, "TimeIncrement")
        for channel, depth in np.ndindex(planes.shape[:2]):
            film = planes[channel, depth].copy()
            film["number"] = np.arange(len(film))
            if (film["file"] == 0).any():
                first = pixels.find(f"{{*}}Plane[@TheC='{channel}']")
                exposure = math.nan if first is None else _seconds(first, "ExposureTime")
                films[film_name(place, channel, depth, (len(images), *planes.shape[:2]))] = Film(
                    files,
                    film[film["file"] >= 0],
                    exposure if exposure > 0 else None,
                    1 / interval if interval > 0 else None,
                )
    # Some programs describe each frame as an image of its own.
    return {} if before == len(images) else films


def _plain_name(name: str) -> str:
    """A description may lead only to files in its own folder."""
    return PureWindowsPath(name).name


def _seconds(element: Element, name: str) -> float:
    return float(element.get(name, "nan")) * SECONDS.get(element.get(name + "Unit", "s"), math.nan)


def _planes(pixels: Element, colours: int, files: dict[str, int], before: int) -> np.ndarray:
    """By channel, slice and time. The file of a plane that was never stored is −1."""
    sizes = {axis: int(pixels.get(f"Size{axis}", 1)) for axis in "CZT"}
    sizes["C"] = max(1, sizes["C"] // colours)
    check_size(math.prod(sizes.values()), 1, 1)
    order = pixels.get("DimensionOrder", "XYCZT")[2:]
    strides = {axis: math.prod(sizes[faster] for faster in order[:at]) for at, axis in enumerate(order)}

    def index(element: Element, prefix: str) -> int:
        return sum(int(element.get(prefix + axis, 0)) * stride for axis, stride in strides.items())

    planes = np.zeros(math.prod(sizes.values()), PLANE)
    file, page, time = planes["file"], planes["page"], planes["time"]
    blocks = pixels.findall("{*}TiffData")
    file[:], page[:], time[:] = -1 if blocks else 0, before + np.arange(len(planes)), np.nan
    for block in blocks:
        start, link = index(block, "First"), block.find("{*}UUID")
        span = slice(start, start + int(block.get("PlaneCount", 1 if "IFD" in block.attrib else len(planes))))
        file[span] = 0 if link is None else files[_plain_name(link.get("FileName", ""))]
        page[span] = int(block.get("IFD", 0)) + np.arange(len(page[span]))
    for plane in pixels.iterfind("{*}Plane"):
        start = index(plane, "The")
        time[start : start + 1] = _seconds(plane, "DeltaT")
    return planes.reshape([sizes[axis] for axis in order[::-1]]).transpose([order[::-1].index(a) for a in "CZT"])
