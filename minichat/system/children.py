"""Having Windows end a child process with this one, however this one ends."""

import sys

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes
    from functools import cache

    _EXTENDED_LIMITS = 9  # JobObjectExtendedLimitInformation
    _LIMITS_SIZE = 144 if ctypes.sizeof(ctypes.c_void_p) == 8 else 112
    _FLAGS_OFFSET = 16  # of LimitFlags in that structure
    _KILL_ON_JOB_CLOSE = 0x2000
    _SET_QUOTA_AND_TERMINATE = 0x0101

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE

    def end_with_this_process(pid: int) -> None:
        process = wintypes.HANDLE(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        _kernel.AssignProcessToJobObject(_job(), process)
        _kernel.CloseHandle(process)

    @cache
    def _job() -> wintypes.HANDLE:
        """Its only handle closes when this process ends, which ends all that is in it."""
        job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        limits = ctypes.create_string_buffer(_LIMITS_SIZE)
        wintypes.DWORD.from_buffer(limits, _FLAGS_OFFSET).value = _KILL_ON_JOB_CLOSE
        _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, _LIMITS_SIZE)
        return job

else:

    def end_with_this_process(pid: int) -> None:
        """Elsewhere the child has to see to that itself."""
