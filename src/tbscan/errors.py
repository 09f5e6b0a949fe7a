"""Errors whose message is written for the user: what is wrong, then what to do."""


class TbscanError(Exception):
    """The job cannot run at all."""


class InputError(TbscanError):
    """One input cannot be used. In a batch, the message becomes that row's reason."""


class SkippedInputError(InputError):
    """A file that is no input at all, such as a DICOMDIR or one of our own result images."""
