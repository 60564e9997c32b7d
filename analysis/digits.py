"""Numbers as they stand in a sentence."""


def format_number(value: float, digits: int = 3) -> str:
    """Significant digits, without an exponent in the range that people read at a glance."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:.{digits}g}" if abs(rounded) < 1 or abs(rounded) >= 1e7 else f"{rounded:.12g}"
