from .errors import RheotrapError as RheotrapError
