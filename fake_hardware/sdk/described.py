"""A camera made from a real one's GenICam description: the real GenApi, over registers that are plain memory.

A description holds the features' names, types, units and locks. What only the camera can answer is made up here: every
feature is fitted, the numbers in `STORED` have invented limits, and the resulting rate and exposure are the ones set.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from genicam import genapi

from ...drivers.cameras.device import Grab, Transport
from ...drivers.cameras.features import Features
from ...drivers.cameras.gentl import ERRORS, SPELLING

STORED = {
    "Width": (320, 16, 640),
    "Height": (240, 16, 480),
    "(Acquisition)?FrameRate(Abs)?": (30, 1, 5000),
    "AcquisitionFrameRate(Limit|Max)": (5000, 1, 5000),
    "ExposureTime(Abs)?|AcquisitionExpTime": (10_000, 10, 1_000_000),
    "Gain": (2, 1, 24),
    "IsStopped": (1, 0, 1),
}
"""Each one's first value and limits. Their formulas need constants that only the camera has, such as its clock."""
ECHOES = {
    r"\w*Resulting(Acquisition)?FrameRate(Abs)?|CurrentAcquisitionFrameRate": "AcquisitionFrameRate",
    "BslEffectiveExposureTime": "ExposureTime",
}
GATES = ("pIsAvailable", "pIsLocked", "ImposedAccessMode")
CONTAINERS = ("RegisterDescription", "Group", "StructReg")
REGISTERS = ("IntReg", "MaskedIntReg", "FloatReg", "StructEntry")


class Memory(genapi.AbstractPort):
    def __init__(self) -> None:
        super().__init__()
        self._bytes: dict[int, int] = defaultdict(int)

    def is_open(self) -> bool:
        return True

    def get_access_mode(self) -> int:
        return genapi.EAccessMode.RW

    def read(self, address: int, size: int) -> bytes:  # pyright: ignore[reportIncompatibleMethodOverride]
        return bytes(self._bytes[address + offset] for offset in range(size))

    def write(self, address: int, value: bytes) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        self._bytes.update(enumerate(value, address))


class DescribedDevice:
    """A `Device` whose frames are black."""

    errors: tuple[type[Exception], ...] = ERRORS
    transport: Transport = "other"
    serial: str | None = None
    tick_rate: float | None = None

    def __init__(self, description: str) -> None:
        root = _parse(description)
        self.name = f"{root.get('VendorName')} {root.get('ModelName')}"
        _answer_for_the_camera(root)
        self.nodes: Any = genapi.NodeMap()
        self.nodes.load_xml_from_string(ElementTree.tostring(root, encoding="unicode"))
        self._memories = {port.get("Name"): Memory() for port in root.iter("Port")}
        for name, memory in self._memories.items():
            self.nodes.connect(memory, name)
        self.features = Features(self.nodes.get_node, SPELLING, ERRORS)

    def start(self, buffers: int) -> None:
        pass

    def grab(self, timeout: float) -> Grab | None:
        return Grab(np.zeros((self.features.get("Height"), self.features.get("Width")), np.uint8))

    def stop(self) -> None:
        pass

    def close(self) -> None:
        pass


def _parse(description: str) -> Element:
    """Tools that dump a description put their own lines around it."""
    text = description[description.index("<RegisterDescription") : description.rindex("</RegisterDescription>")]
    root = ElementTree.fromstring(text + "</RegisterDescription>")
    namespace = root.tag[1 : root.tag.index("}")]
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{namespace}}}")
    root.set("xmlns", namespace)
    return root


def _answer_for_the_camera(root: Element) -> None:
    parents = {child: parent for parent in root.iter() for child in parent}
    nodes = {
        node.attrib["Name"]: node for node, parent in parents.items() if parent.tag in CONTAINERS and node.get("Name")
    }

    def told_by_camera(node: Element) -> bool:
        access = node.findtext("AccessMode") or parents[node].findtext("AccessMode") or "RO"
        return node.tag in REGISTERS and access == "RO"

    def sources(name: str, seen: set[str]) -> Iterator[Element]:
        if name not in seen and name in nodes:
            seen.add(name)
            yield nodes[name]
            for link in nodes[name]:
                if link.tag in ("pValue", "pVariable", "pValueIndexed", "pValueDefault"):
                    yield from sources(link.text or "", seen)

    for node in list(root.iter()):
        for link in list(node):
            asks = link.tag == "pIsAvailable" and any(map(told_by_camera, sources(link.text or "", set())))
            if asks or link.tag in ("pIsImplemented", "pMin", "pMax", "pInc", "pError"):
                node.remove(link)
    for name, node in nodes.items():
        whole = node.tag.startswith("Int")
        read_only = node.findtext("ImposedAccessMode") == "RO" or any(map(told_by_camera, sources(name, set())))
        if node.tag == "Enumeration" and name == "PixelFormat" and read_only:
            for link in node.findall("pValue"):
                mono = next(entry for entry in node.iter("EnumEntry") if "Mono" in entry.get("Name", ""))
                link.tag, link.text = "Value", mono.findtext("Value")
        if node.tag == "Category":
            continue
        for pattern, numbers in STORED.items():
            if re.fullmatch(pattern, name):
                scaled = [number / 1e6 if node.findtext("Unit") == "s" else number for number in numbers]
                fixed = read_only and name in ("Width", "Height")
                _redefine(node, whole, fixed, dict(zip(("Value", "Min", "Max"), scaled, strict=True)))
        for pattern, setting in ECHOES.items():
            if re.fullmatch(pattern, name):
                _redefine(node, whole, True, {"pValue": f"{setting}Abs" if f"{setting}Abs" in nodes else setting})


def _redefine(node: Element, whole: bool, read_only: bool, value: dict[str, Any]) -> None:
    """Give a number another source, and keep its type, description, locks and unit. GenApi insists on this order."""
    kept = {tag: [each.text for each in node.findall(tag)] for tag in ("Description", *GATES, "Unit")}
    if read_only:
        kept["ImposedAccessMode"] = ["RO"]
    unit = kept.pop("Unit")
    node.tag, node[:] = "Integer" if whole else "Float", []
    for tag, texts in (*kept.items(), *((tag, [text]) for tag, text in value.items()), ("Unit", unit)):
        for text in texts:
            ElementTree.SubElement(node, tag).text = str(text)
