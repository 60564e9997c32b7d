class RheotrapError(Exception):
    """The base of every error that bad input or hardware causes. The message names the cause.

    `option` is the setting that answers it (`"unit"`, `"rate"`), and `suggestion` a value to offer. The commands and
    the window each say in their own way how to give it.
    """

    def __init__(self, message: str = "", option: str = "", suggestion: str | None = None) -> None:
        super().__init__(message)
        self.option = option
        self.suggestion = suggestion
