import os
import string

_ALPHABET = string.ascii_lowercase + string.digits


def new_id(length: int = 9) -> str:
    """Random letters and digits. Nine is the one length of call id that every provider accepts."""
    return "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in os.urandom(length))
