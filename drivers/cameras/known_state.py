"""The state that opening a camera puts it in: free-running, unbinned, and with counts proportional to the light."""

import math
import re

from ..errors import SourceError
from ..source import Shortfall, Shutter
from .features import Features, Value

OFF = ("Off", False)
Table = dict[str, tuple[Value, ...]]
"""For each feature its neutral value, in each of the types and spellings that makers give it."""


def _all(names: str, *neutral: Value) -> Table:
    return dict.fromkeys(names.split(), neutral)


SWITCHES: Table = {
    # Sequencers come first, since they lock most other features.
    **_all("SequencerMode SequencerConfigurationMode SequenceEnable SequenceConfigurationMode", *OFF),
    "AcquisitionMode": ("Continuous",),
    "ExposureMode": ("Timed",),
    **_all("TriggerMode StreamHoldEnable MultishotEnable", *OFF),
    "AcquisitionTrigMode": ("FreeRunning",),
    **_all("ExposureAuto GainAuto BlackLevelAuto ContrastAuto", *OFF),
    **_all("GammaEnable GammaEnabled LUTEnable ContrastEnable HDR_Mode pgrHDRModeEnabled BslColorSpace", *OFF),
    **_all("PgiMode SharpeningEnable SharpnessEnabled DenoisingEnable MedianFilter EdgeFilter ConvolutionMode", *OFF),
    "TestPattern": ("Off", "Normal"),
    **_all("TestImageSelector CrosshairOverlay ImageCompressionMode pgrPixelBigEndian", *OFF),
    **_all("InfoFieldFrameCounterEnable InfoFieldTimeStampEnable InfoFieldRoiEnable", *OFF),
    **_all("ROIZoneMode StackedZoneImagingEnable MultiRoiFeatureEnable", *OFF),
    **_all("BslMultipleROIRowsEnable BslMultipleROIColumnsEnable", *OFF),
}
"""One of these that stays on spoils the measurement."""
PREFERENCES: Table = {
    **_all("AcquisitionFrameRateAuto pgrExposureCompensationAuto SharpnessAuto SharpeningAuto", *OFF),
    **_all("ChunkModeActive CenterX CenterY ReverseX ReverseY HorizontalFlip GlobalResetReleaseModeEnable", *OFF),
    **_all("SensorShutterMode ShutterMode", "Global", "GlobalShutter", "Rolling", "RollingShutter"),
    "BslColorSpaceMode": ("RGB",),
    "DemosaicingMode": ("Simple",),
    "GainSelector": ("All", "AnalogAll"),
    **_all("Gamma SharpnessEnhancement SharpnessEnhancementAbs BslSharpnessEnhancement AveragingNumberOfFrames", 1),
    **_all("NoiseReduction NoiseReductionAbs BslNoiseReduction BslContrast BslBrightness DigitalShift Sharpness", 0),
    "VideoMode": ("Mode0",),  # on Point Grey's cameras, the other modes bin
}
"""A camera locks one of these when it has no effect, or does no harm."""
SELECTORS = {
    "TriggerMode": "TriggerSelector",
    "LUTEnable": "LUTSelector",
    "TestPattern": "TestPatternGeneratorSelector",
    "ROIZoneMode": "ROIZoneSelector",
    "BinningHorizontal": "BinningSelector",
    "BinningVertical": "BinningSelector",
}
UNBINNED: Table = {
    # Many cameras lock the horizontal factor, and let it follow the vertical one.
    **_all("BinningVertical BinningHorizontal DecimationVertical DecimationHorizontal", 1, "X1"),
    **_all("ScalingHorizontal ScalingHorizontalAbs ScalingVertical ScalingVerticalAbs", 1),
    **_all("Binning LegacyBinningVertical", "BinOff", "Off"),
}


def make_plain(features: Features) -> None:
    features.remember(*PREFERENCES)  # some read differently once a switch has changed
    _apply(features, SWITCHES | PREFERENCES)


def unbin(features: Features) -> None:
    _apply(features, UNBINNED)


def left_on(features: Features) -> list[Shortfall]:
    """The switches that the camera would not turn off, other than those that the user asked for."""
    stuck = {
        name: features.get(name)
        for name, neutral in SWITCHES.items()
        for _ in features.under_each(SELECTORS.get(name, ""))
        if name not in features.assigned and features.offered(name, *neutral) not in (None, features.get(name))
    }
    cure = "Load the camera's default settings in its maker's viewer."
    return [
        Shortfall("processing", f"The camera keeps {name} at {value}, which can add noise or smooth the motion. {cure}")
        for name, value in stuck.items()
    ]


def pixel_pitch(features: Features) -> tuple[float, float]:
    """How many of the sensor's pixels one pixel of the image spans, across and down."""
    return _pitch(features, "Horizontal"), _pitch(features, "Vertical")


def binning_of(features: Features) -> int:
    """One pixel size serves both axes, so anything but a square of whole pixels is refused."""
    across, down = pixel_pitch(features)
    if across != down or across != round(across):
        raise SourceError(
            f"The camera combines {across:g}×{down:g} pixels into one, so no single pixel size fits its images. Set "
            "both axes alike, as in ,BinningHorizontal=2,BinningVertical=2 after its address, or neither."
        )
    return round(across)


def shutter_of(features: Features) -> Shutter | None:
    mode = str(features.get("SensorShutterMode", "ShutterMode", "SensorShutterType")).lower()
    if "reset" in mode or features.get("GlobalResetReleaseModeEnable"):
        return "global reset"
    return "global" if "global" in mode else "rolling" if "rolling" in mode else None


def _apply(features: Features, table: Table) -> None:
    """One feature unlocks another, in an order that differs between makers. So go round until nothing changes."""
    for _ in range(4):
        changes = [
            features.set(name, *neutral)
            for name, neutral in table.items()
            for _ in features.under_each(SELECTORS.get(name, ""))
        ]
        if not any(changes):
            return


def _pitch(features: Features, axis: str) -> float:
    stages = {stage: _factor(features.get(f"Binning{axis}")) for stage in features.under_each("BinningSelector")}
    binning = (stages.get("All") or math.prod(stages.values())) * _factor(features.get("Binning"))
    scaling = features.get(f"Scaling{axis}", f"Scaling{axis}Abs", "ScalingHorizontal", "ScalingHorizontalAbs") or 1
    return binning * _factor(features.get(f"Decimation{axis}")) / scaling


def _factor(value: Value | None) -> int:
    """From a number, or from a name such as X2 or Bin2X2Sum."""
    digits = re.search(r"\d+", str(value))
    return max(1, int(digits[0])) if digits else 1
