from .errors import TrackingError as TrackingError
