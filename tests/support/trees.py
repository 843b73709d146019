"""Folders of files to read, list and attach."""


def armoured(label):
    """The shape of a PEM block, around a body that is no key."""
    return f"-----BEGIN {label}-----\n{'QUJD' * 16}\n-----END {label}-----\n"


PRIVATE_KEY = armoured("OPENSSH PRIVATE KEY")


def write(root, tree):
    for name, content in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
