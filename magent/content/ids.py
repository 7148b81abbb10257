import os
import string

_ALPHABET = ((string.ascii_lowercase + string.digits) * 8)[:256].encode()


def new_id(length: int = 9) -> str:
    """Random letters and digits. Nine is the one length of call id that every provider accepts."""
    return os.urandom(length).translate(_ALPHABET).decode()
