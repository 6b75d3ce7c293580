"""The one exception that users are meant to read."""


class InputError(ValueError):
    """A file or setting cannot be used. The message is one line that names it and the cause.

    >>> open_data("nowhere")
    Traceback (most recent call last):
    llmm_core.errors.InputError: nowhere: no such file or folder
    """
