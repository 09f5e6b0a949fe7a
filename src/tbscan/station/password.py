"""The page's password, stored only as a salted hash."""

import hashlib
import hmac
import secrets
import threading

from tbscan.errors import TbscanError

_SHORTEST = 8


def hash_password(password: str) -> str:
    if len(password) < _SHORTEST:
        raise TbscanError(f"The password needs {_SHORTEST} characters or more.")
    salt = secrets.token_hex(16)
    return f"scrypt${salt}${_stretch(password.encode(), salt)}"


class PasswordCheck:
    def __init__(self, stored: str) -> None:
        _, self._salt, self._hash = stored.split("$")
        self._accepted: bytes | None = None
        self._one_guess_at_a_time = threading.Lock()

    def is_known(self, password: bytes) -> bool:
        """Instant, for the password that the browser repeats with every request."""
        return self._accepted is not None and hmac.compare_digest(password, self._accepted)

    def verify(self, password: bytes) -> bool:
        with self._one_guess_at_a_time:
            if hmac.compare_digest(_stretch(password, self._salt), self._hash):
                self._accepted = password
        return self.is_known(password)


def _stretch(password: bytes, salt: str) -> str:
    return hashlib.scrypt(password, salt=salt.encode(), n=2**14, r=8, p=5).hex()
