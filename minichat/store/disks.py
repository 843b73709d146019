"""What kind of file system a path is on."""

import os
import re
import sys
from pathlib import Path, PurePath
from urllib.parse import quote

# Also the folders that a virtual machine shares with its host.
_NETWORK = re.compile(
    r"nfs.*|cifs|smb.*|afpfs|webdav|davfs|afs|ceph.*|glusterfs|lustre|gpfs|beegfs|ocfs2|gfs2"
    r"|9p|drvfs|vboxsf|virtiofs|vmhgfs.*|prl_fs|(fuse|macfuse|osxfuse)(\..*)?"
)


def is_network(path: Path) -> bool:
    # On Windows a mapped drive resolves to its \\server\share.
    return path.resolve().drive.startswith("\\\\") or bool(_NETWORK.fullmatch(_kind(path)))


def uri(path: PurePath) -> str:
    """For SQLite, which refuses a host name: a UNC path's server has to be part of the path."""
    quoted = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{quoted}" if quoted.startswith("/") else f"file:///{quoted}"


def private(name: str, flags: int) -> int:
    """An `opener` for files that only the user may read."""
    return os.open(name, flags, 0o600)


def _kind(path: Path) -> str:
    kinds = mounts()
    path = path.resolve()
    return next((kinds[str(p)] for p in (path, *path.parents) if str(p) in kinds), "")


def mounts() -> dict[str, str]:
    """The type of the file system at each mount point."""
    if sys.platform == "win32":
        return {}
    if sys.platform == "linux":  # importing psutil would slow every start
        try:
            table = Path("/proc/self/mounts").read_text("utf-8", "surrogateescape")
        except OSError:
            return {}
        rows = (line.split(" ") for line in table.split("\n") if line)
        return {row[1].replace("\\040", " "): row[2] for row in rows}
    import psutil  # type: ignore[import-untyped]

    return {disk.mountpoint: disk.fstype for disk in psutil.disk_partitions(all=True)}
