"""The package's exceptions and its warning."""


class Error(Exception):
    """A failure that the caller can act on.

    `cause` says what is wrong, `remedy` what to do, and `option` which keyword argument is concerned.
    The last two may be empty.
    """

    def __init__(self, cause: str, remedy: str = "", option: str = "") -> None:
        super().__init__(cause, remedy, option)
        self.cause = cause
        self.remedy = remedy
        self.option = option

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}" if self.remedy else self.cause


class OptionError(Error, ValueError):
    """An argument is missing or unknown, has an invalid value, or contradicts another."""


class DeviceError(Error):
    """The device ran out of memory or failed. Another `device` may succeed."""


class Notice(UserWarning):
    """A message from the engine about a result, such as a pour point that is near two streams."""
