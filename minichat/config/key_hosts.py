"""Which hosts may get a key from the environment, where nothing says whom it is for."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct, field

from minichat.config.home import write_private
from minichat.core.errors import UsageError

_KEYS_KEPT = 4  # for each host
# scrypt's cost, and the bytes that are kept
_QUICK_HASH = (2**6, 4)
_SLOW_HASH = (2**14, 2)


class _Record(Struct):
    salt: str = field(default_factory=lambda: os.urandom(16).hex())
    fingerprints: list[str] = []  # the newest last; "" stands for a request without a key


class KeyHosts:
    """Owns which hosts this run chose, and the record of the keys that each host was given.

    A host that only a resumed chat leads to gets no key but one that it was given before.
    """

    def __init__(self, path: Path) -> None:
        self.save = False
        self._path = path
        self._chosen: dict[str, bool] = {}  # False for a host that only a resumed chat leads to
        self._records: dict[str, _Record] = {}

    def choose(self, base: str) -> None:
        self._chosen[_host(base)] = True

    def resume(self, base: str) -> None:
        self._chosen.setdefault(_host(base), False)

    def allows(self, base: str, key: str) -> bool:
        if self._chosen.get(_host(base), True):
            return True
        record = self._record(base)
        return bool(record.fingerprints) and _fingerprint(key, record.salt) in record.fingerprints

    def note_given(self, base: str, key: str) -> None:
        record = self._record(base)
        fingerprint = _fingerprint(key, record.salt)
        if fingerprint in record.fingerprints:
            return
        record.fingerprints = [*record.fingerprints, fingerprint][-_KEYS_KEPT:]
        if self.save:
            # Without the record, the next run only asks for the host to be named.
            with suppress(UsageError):
                records = self._read() | {_host(base): record}
                write_private(self._path, msgspec.json.encode(records).decode())

    def account(self, base: str, key: str) -> str:
        """A name for one key at one host, which is the same in later runs."""
        return f"{_host(base)} {_fingerprint(key, self._record(base).salt)}"

    def _record(self, base: str) -> _Record:
        host = _host(base)
        if host not in self._records:
            self._records[host] = self._read().get(host) or _Record()
        return self._records[host]

    def _read(self) -> dict[str, _Record]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=dict[str, _Record])
        except (OSError, ValueError):
            return {}


def _host(base: str) -> str:
    return "://".join(urlsplit(base.lower())[:2])


@cache
def _fingerprint(key: str, salt: str) -> str:
    """Enough to tell a user's few keys apart, and too little to recover one.

    A key that a person may have thought up gets a slow hash of 16 bits: guesses are costly, and
    one wrong guess in 65,536 fits as well. An issued key is beyond guessing, and needs no wait.
    """
    if not key:
        return ""
    import hashlib

    # Stored records and the accounts of uploads depend on every number here.
    digits = sum(character.isdigit() for character in key)
    looks_issued = len(key) >= 32 and digits >= 5 and len(set(key)) >= 14
    cost, size = _QUICK_HASH if looks_issued else _SLOW_HASH
    return hashlib.scrypt(key.encode(), salt=salt.encode(), n=cost, r=8, p=1, dklen=size).hex()
