"""The clocks of a process on macOS, from libproc, since psutil lacks the time queued for a core."""

import ctypes
import functools
import os
import struct

RUSAGE_INFO_V4 = 4
# struct rusage_info_v4 in <sys/resource.h>: a UUID, ri_user_time, ri_system_time, 32 other counts, ri_runnable_time.
RUSAGE_LAYOUT = struct.Struct("=16x2Q256xQ")
APPLE_SILICON_TICK = 1 / 24e6
_own_queued = 0.0


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


@functools.cache
def _tick_seconds() -> float:
    """The unit of Mach time. Rosetta reports Intel's unit to its programs, but the kernel still counts in its own."""
    translated, size = ctypes.c_int(0), ctypes.c_size_t(ctypes.sizeof(ctypes.c_int))
    _libc().sysctlbyname(b"sysctl.proc_translated", ctypes.byref(translated), ctypes.byref(size), None, None)
    if translated.value:
        return APPLE_SILICON_TICK
    timebase = (ctypes.c_uint32 * 2)()
    _libc().mach_timebase_info(timebase)
    numerator, denominator = timebase
    return float(numerator / denominator / 1e9)


def _read_clocks(pid: int) -> tuple[float, float]:
    """Seconds on a core, and seconds on or queued for one, over all threads. Zeros leave the wall clock to decide."""
    record = ctypes.create_string_buffer(RUSAGE_LAYOUT.size)
    if _libc().proc_pid_rusage(pid, RUSAGE_INFO_V4, record):
        return 0.0, 0.0
    user, kernel, runnable = (ticks * _tick_seconds() for ticks in RUSAGE_LAYOUT.unpack(record))
    return user + kernel, runnable


def cpu_seconds(pid: int) -> float:
    return _read_clocks(pid)[0]


def queued_seconds(pid: int) -> float:
    """It can be read until the process is reaped."""
    running, runnable = _read_clocks(pid)
    return max(0.0, runnable - running) if running else 0.0


def own_queued_seconds() -> float:
    """The count reads low while a process is on a core, as this one is, but the true count never falls."""
    global _own_queued
    _own_queued = max(_own_queued, queued_seconds(os.getpid()))
    return _own_queued
