"""Process-wide allocator settings, and the compute dtype of the CPU."""

import ctypes
import mmap
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from glibc's malloc.h
# mallopt has no getter. glibc's dynamic thresholds reach these values once large blocks are freed.
DEFAULT_MALLOC_OPTIONS = {M_TRIM_THRESHOLD: 64 << 20, M_MMAP_THRESHOLD: 32 << 20, M_MMAP_MAX: 65536}
MADV_HUGEPAGE = 14  # from Linux's mman.h
HEAP_RESERVATION_BYTES = 4 << 30  # address space only: pages are committed on first use


def tune_process() -> None:
    """Make glibc retain freed memory, in huge pages, to avoid page faults at every step."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, -1)  # never trim
    libc.malloc.restype = ctypes.c_void_p
    if heap := libc.malloc(ctypes.c_size_t(HEAP_RESERVATION_BYTES)):
        page = ctypes.c_void_p(heap - heap % mmap.PAGESIZE)
        libc.madvise(page, ctypes.c_size_t(HEAP_RESERVATION_BYTES), MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(heap))


@contextmanager
def tuned_process() -> Iterator[None]:
    """Apply `tune_process`; on exit, restore the allocator's options and release freed memory."""
    tune_process()
    try:
        yield
    finally:
        if platform.libc_ver()[0] == "glibc":
            libc = ctypes.CDLL(None)
            for option, value in DEFAULT_MALLOC_OPTIONS.items():
                libc.mallopt(option, value)
            libc.malloc_trim(0)


def get_cpu_dtype() -> torch.dtype:
    """Return bfloat16 if the CPU multiplies it natively, and float32 otherwise."""
    features = torch.cpu.get_capabilities()
    has_native_bfloat16 = features.get("avx512_bf16") or features.get("amx_bf16")
    return torch.bfloat16 if has_native_bfloat16 else torch.float32
