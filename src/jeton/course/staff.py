"""Who is running the command, for the records of who did what."""

import getpass


def login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no account.
        return ""
