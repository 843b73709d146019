"""Folders of files to read, list and attach."""


def armoured(label):
    """The shape of a PEM block, around a body that is no key."""
    return f"-----BEGIN {label}-----\n{'QUJD' * 16}\n-----END {label}-----\n"


PRIVATE_KEY = armoured("OPENSSH PRIVATE KEY")
# A name as it is stored, and as it is typed.
SPELLINGS = [
    ("Recording 9.41.07\u202fAM", "Recording 9.41.07 AM"),
    ("Capture\xa01", "Capture 1"),
    ("re\u0301sume\u0301", "r\xe9sum\xe9"),
    ("\ud55c", "\u1112\u1161\u11ab"),
]


def write(root, tree):
    for name, content in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
