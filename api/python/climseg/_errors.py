"""What climseg raises and warns of."""


class Error(Exception):
    """The model, the data or the device is at fault."""


class UsageError(Error, ValueError):
    """An argument or an option is wrong."""


class DataWarning(UserWarning):
    """The masks may be poor, as where the data is unlike what the model was trained on."""
