"""Errors meant for staff. Each message names the file, the cause and the next step."""


class JetonError(Exception):
    """Something needs a person."""

    exit_status = 1


class UsageError(JetonError):
    """A wrong argument, setting or input file."""

    exit_status = 2
