"""Handing freed memory back to the system."""

import ctypes
import sys


def trim() -> None:
    """glibc keeps what each thread has freed for that thread."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)
