"""What a user can put right, as opposed to a bug of ours."""


class UserError(ValueError):
    """A wrong setting, argument or file. The message says what to do."""


class ModelFileError(UserError):
    """A saved component cannot be opened."""
