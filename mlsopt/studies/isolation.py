"""Running a call in another process, where it can time out or crash, and weighing its memory."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"], "1"
)
STATUS = Path("/proc/self/status")


class Worker:
    """One single-threaded process, warmed up untimed, and replaced after a time-out or a crash."""

    def __init__(self, warm_up: Callable[[], object]) -> None:
        self.warm_up = warm_up
        self.pool: Any = None

    def call(
        self, seconds: float | None, function: Callable[..., Result], *arguments: Any
    ) -> Result:
        """Raises TimeoutError, or BrokenExecutor if the process died."""
        try:
            if self.pool is None:
                self.pool = ProcessPoolExecutor(1, env=ONE_THREAD)
                self.pool.submit(self.warm_up).result()
            result: Result = self.pool.submit(function, *arguments).result(seconds)
        except BaseException:
            self.close()
            raise
        return result

    def close(self) -> None:
        if self.pool is not None:
            self.pool.shutdown(kill_workers=True)
            self.pool = None


def resident_megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", STATUS.read_text()) if STATUS.exists() else None
    return int(found[1]) / 1024 if found else np.nan


@contextmanager
def peak_memory() -> Iterator[Callable[[], float]]:
    """Gives a function for how far resident memory has risen in the block, in MB. NaN off Linux.

    Solvers allocate outside Python, where tracemalloc cannot see.
    """
    before = np.nan
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)  # or freed memory would be reused unseen
        STATUS.with_name("clear_refs").write_text("5")
        before = resident_megabytes("VmRSS")
    yield lambda: max(resident_megabytes("VmHWM") - before, 0)
