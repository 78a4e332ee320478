"""The errors that modules raise and catch."""

from __future__ import annotations

from typing import Any


class SaltException(Exception):
    def __init__(self, message: Any = "", info: Any = None) -> None:
        self.message = self.strerror = self.error = str(message)
        self.info = info
        super().__init__(self.message if info is None else f"{self.message}: {info}")


class CommandExecutionError(SaltException):
    """A function ran and failed."""


class SaltInvocationError(SaltException, TypeError):
    """A function was called with the wrong arguments."""


class ArgumentValueError(CommandExecutionError):
    """An argument has a value that the function cannot use."""


class CheckError(CommandExecutionError):
    """A check found fault."""


class CommandNotFoundError(SaltException):
    """A program is missing."""


class MinionError(SaltException):
    """The minion cannot do what was asked."""


class SaltClientError(SaltException):
    """The master cannot be asked."""


class SaltClientTimeout(SaltException):
    """A function of the master's did not end in time."""


class AuthenticationError(SaltException):
    """The master does not know the caller."""


class EauthAuthenticationError(AuthenticationError):
    """The master did not take the key, the token or the password."""


class AuthorizationError(SaltException):
    """The caller may not do this."""


class SaltConfigurationError(SaltException):
    """An option is wrong."""


class SaltRenderError(SaltException):
    """A template is wrong."""


class TimedProcTimeoutError(SaltException):
    """A command ran out of time."""
