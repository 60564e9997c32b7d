from .errors import SourceError as SourceError
from .source import CameraSettings as CameraSettings
from .source import FrameBlock as FrameBlock
from .source import FrameSource as FrameSource
from .source import Roi as Roi
from .source import SourceInfo as SourceInfo
