"""Telling key material by its name and by its content."""

import codecs
import re
from pathlib import Path

from minichat.files.regular import open_regular

SEARCHED = 16_000_000  # bytes of a text file in which a key is looked for
_HEAD = 8000

_NAME = re.compile(
    r"""( id_(rsa|dsa|ecdsa|ed25519)[^.]*
        | .+\.( p12|pfx|p8|pk8|ppk|jks|keystore|keytab|kdbx|keychain(-db)?|ovpn|publishsettings
              | kubeconfig | tfvars(\.json)? | tfstate(\.\d+)?
              | env(\.(local|dev(elopment)?|test(ing)?|stag(e|ing)|prod(uction)?|secrets?))* )
        | env(\.(local|dev(elopment)?|test(ing)?|stag(e|ing)|prod(uction)?|secrets?))+
        | (.*[-_.\ ])?
          (credentials|secrets|passwords|(api|access)[-_]?keys?|(recovery|backup)[-_]codes)
          (\.[a-z]+)? (\ ?\(\d+\))? \.(json|toml|ya?ml|ini|csv|txt|properties)
        | (client[-_]secret|service[-_]?account).*\.json
        | secret\.(json|toml|ya?ml) | token\.(json|pickle) | keys\.toml | rootkey\.csv
        | credentials | secrets | kubeconfig(\.ya?ml)? | _netrc | htpasswd | pgpass\.conf
        | rclone\.conf | local\.settings\.json | wp-config\.php | cookies\.txt
        )(\.(bak|backup|old|orig)|~)?""",
    re.VERBOSE,
)
# Each needs the key's body too, so that code and manuals that only name a header are not keys.
# They are separate because a pattern that starts with plain text is searched much faster.
_CONTENT = [
    re.compile(rb"PRIVATE KEY(?: BLOCK)? ?-{4}.{0,300}?[A-Za-z0-9+/]{40}", re.DOTALL),
    re.compile(rb"PuTTY-User-Key-File-\d: (?:ssh|ecdsa)-"),
    re.compile(rb"AGE-SECRET-KEY-1[A-Z0-9]{50}"),
]
# What else is called .key: a Keynote presentation, which is a zip file, and public keys.
_HARMLESS_KEY = re.compile(
    rb"PK\x03\x04|\W*(BEGIN [A-Z0-9 ]*(PUBLIC KEY|CERTIFICATE)|ssh-(rsa|ed25519) |ecdsa-sha2-)"
)


def is_named_like_keys(name: str) -> bool:
    return bool(_NAME.fullmatch(name.lower()))


def is_key_material(path: Path, searched: int = SEARCHED) -> bool:
    """Whether a file is named like a store of keys, or has a private key in its first bytes."""
    name = path.name.lower()
    if is_named_like_keys(name):
        return not path.is_dir()
    try:
        with open_regular(path) as file:
            data = file.read(_HEAD)
            if name.endswith(".key") and not _HARMLESS_KEY.match(data):
                return True
            if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                return False
            if len(data) == _HEAD:
                data += file.read(max(searched - _HEAD, 0))
    except OSError:
        return False  # what can't be read can't be sent
    data = data.replace(b"\0", b"")  # turns a key in UTF-16 into ASCII
    return any(pattern.search(data) for pattern in _CONTENT)
