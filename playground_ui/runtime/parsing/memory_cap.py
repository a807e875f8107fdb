"""Caps another process's memory with the mechanism that each operating system enforces."""

import ctypes
import re
import sys
from pathlib import Path

import psutil

_JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
_JOB_OBJECT_LIMIT_PROCESS_MEMORY = 0x100
_JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION = 0x400
_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
_PROCESS_TERMINATE_AND_SET_QUOTA = 0x101


class PolledCap:
    """A cap of `growth_bytes` on the growth of `process`, which the caller enforces by polling.

    macOS has no reliable limit, and uses this base class.
    """

    def __init__(self, process: psutil.Process, growth_bytes: int) -> None:
        self._process, self._growth_bytes = process, growth_bytes
        self._initial_bytes = self._peak_bytes = self._measure_bytes()
        self._enforce_limit(self._initial_bytes + growth_bytes)

    def poll_peak_fraction(self) -> float:
        """Return the highest fraction of `growth_bytes` that the process has used so far."""
        self._peak_bytes = max(self._peak_bytes, self._measure_peak_bytes())
        return (self._peak_bytes - self._initial_bytes) / self._growth_bytes

    def close(self) -> None:
        """Release the operating system's resources, once the process has ended."""

    def _enforce_limit(self, limit_bytes: int) -> None:
        pass

    def _measure_bytes(self) -> int:
        return self._process.memory_info().rss

    def _measure_peak_bytes(self) -> int:
        return self._measure_bytes()


class AddressSpaceCap(PolledCap):
    """The Linux cap: any allocation past `RLIMIT_AS` fails. Linux ignores `RLIMIT_RSS`."""

    def _enforce_limit(self, limit_bytes: int) -> None:
        inherited_limit, _ = self._process.rlimit(psutil.RLIMIT_AS)
        if inherited_limit != psutil.RLIM_INFINITY:
            limit_bytes = min(limit_bytes, inherited_limit)
        self._process.rlimit(psutil.RLIMIT_AS, (limit_bytes, limit_bytes))
        self._process.rlimit(psutil.RLIMIT_CORE, (0, 0))  # A dump would put the file on disk.

    def _measure_bytes(self) -> int:
        return self._process.memory_info().vms

    def _measure_peak_bytes(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        peak = re.search(r"VmPeak:\s*(\d+)", status)
        return 1024 * int(peak[1]) if peak else self._measure_bytes()


class _BasicLimitInformation(ctypes.Structure):
    _fields_ = (
        ("UserTimeLimits", ctypes.c_int64 * 2),
        ("LimitFlags", ctypes.c_uint32),
        ("WorkingSetSizes", ctypes.c_size_t * 2),
        ("ActiveProcessLimit", ctypes.c_uint32),
        ("Affinity", ctypes.c_size_t),
        ("PriorityClass", ctypes.c_uint32),
        ("SchedulingClass", ctypes.c_uint32),
    )


class _ExtendedLimitInformation(ctypes.Structure):
    _fields_ = (
        ("BasicLimitInformation", _BasicLimitInformation),
        ("IoInfo", ctypes.c_uint64 * 6),
        ("ProcessMemoryLimit", ctypes.c_size_t),
        ("JobMemoryLimit", ctypes.c_size_t),
        ("PeakMemoryUsed", ctypes.c_size_t * 2),
    )


class JobObjectCap(PolledCap):
    """The Windows cap: a job object fails commits past its limit, and ends with the server."""

    def close(self) -> None:
        """Close the job object's handle, which also kills its process."""
        self._kernel32.CloseHandle(self._job)

    def _enforce_limit(self, limit_bytes: int) -> None:
        kernel32 = self._kernel32 = ctypes.WinDLL("kernel32")  # type: ignore[attr-defined, unused-ignore]
        kernel32.CreateJobObjectW.restype = kernel32.OpenProcess.restype = ctypes.c_void_p
        limits = _ExtendedLimitInformation(ProcessMemoryLimit=limit_bytes)
        limits.BasicLimitInformation.LimitFlags = (
            _JOB_OBJECT_LIMIT_PROCESS_MEMORY
            | _JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
            | _JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        )
        job = self._job = ctypes.c_void_p(kernel32.CreateJobObjectW(None, None))
        process = ctypes.c_void_p(
            kernel32.OpenProcess(_PROCESS_TERMINATE_AND_SET_QUOTA, False, self._process.pid)
        )
        # If a host's own job forbids this one, the caller's polling still applies.
        kernel32.SetInformationJobObject(
            job, _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        )
        kernel32.AssignProcessToJobObject(job, process)
        kernel32.CloseHandle(process)

    def _measure_bytes(self) -> int:
        return self._process.memory_info().vms  # On Windows, the committed memory.

    def _measure_peak_bytes(self) -> int:
        return self._process.memory_info().peak_pagefile


MemoryCap = {"linux": AddressSpaceCap, "win32": JobObjectCap}.get(sys.platform, PolledCap)
