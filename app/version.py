"""Which release this is."""


def software() -> str:
    """`rheotrap 0.1.0`, as files and reports name what made them."""
    from importlib.metadata import version

    return f"rheotrap {version('rheotrap')}"
