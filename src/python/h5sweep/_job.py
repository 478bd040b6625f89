"""One h5sweep_job, with its failures as exceptions and its messages as warnings.

Python handles a signal only between its own instructions. So the long calls run on a second thread, while the
caller's waits, shows the progress, and cancels the job when Ctrl-C interrupts the wait.
"""

import functools
import itertools
import logging
import math
import os
import re
import sys
import threading
import time
import warnings
from collections.abc import Iterable
from ctypes import byref, c_int, c_int64, c_void_p
from typing import Any, NamedTuple, Protocol

import numpy as np

from h5sweep import _arrays, _library
from h5sweep._library import Error, library
from h5sweep._options import Setting

SECONDS_BETWEEN_LOOKS = 0.2
SECONDS_BEFORE_PROGRESS = 1.0
# A job on so few values is too short to be worth a thread, or to be stopped.
FEW_VALUES_ON_HOST, FEW_VALUES_ON_GPU = 1 << 14, 1 << 28


class Communicator(Protocol):
    """What is used of mpi4py's."""

    def py2f(self) -> int: ...


class Result(NamedTuple):
    shape: tuple[int, ...]
    type: str
    start: int  # Of this rank's part, along the split axis.


def decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def warn(text: str) -> None:
    """Names the caller's line, whichever method led here."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, stacklevel=level)


@functools.cache
def require_same_mpi(mpi: Any) -> None:
    """Another MPI's communicator would crash the library."""
    own, theirs = _library.mpi_version(), mpi.Get_library_version().rstrip("\0")
    if own.split() != theirs.split():
        own, theirs = (" ".join(re.split("[,\n]", text)[0].split()) for text in (own, theirs))
        raise Error(
            f"comm needs mpi4py and h5sweep to share one MPI, but mpi4py has {theirs!r} and h5sweep {own!r}; "
            "install h5sweep from its source, with the mpicc of mpi4py's MPI on PATH"
        )


def create(comm: Communicator | None) -> c_void_p:
    handle = c_void_p()
    if comm is None:
        if library.h5sweep_job_create_alone(byref(handle)):
            raise MemoryError
        return handle
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi:
        require_same_mpi(mpi)
    if mpi and mpi.Is_initialized() and not mpi.Is_finalized() and mpi.Query_thread() < mpi.THREAD_SERIALIZED:
        raise Error("comm needs mpi4py.rc.thread_level to be 'serialized' or, as by default, 'multiple'")
    if library.h5sweep_job_create_fortran(comm.py2f(), byref(handle)):
        raise Error("comm must be an intra-communicator of the running MPI that h5sweep was built with")
    return handle


class Job:
    def __init__(self, comm: Communicator | None, progress: bool | None) -> None:
        self._handle = create(comm)
        self._is_shared, self._shows_progress, self._has_run = comm is not None, progress, False
        self._is_brief, self._writes_file = False, True
        self._in_use = threading.Lock()
        self._arrays: list[object] = []  # The library holds their addresses.
        messages: list[tuple[int, bytes]] = []
        latest: list[Any] = []
        self._messages, self._progress = messages, latest
        self._listeners = (
            _library.MessageListener(lambda _, kind, text: messages.append((kind, text))),
            _library.ProgressListener(lambda _, *state: latest.__setitem__(slice(None), state)),
        )
        library.h5sweep_job_on_message(self._handle, self._listeners[0], None)

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        library.h5sweep_job_cancel(self._handle)
        with self._in_use:
            # Where only this rank failed, the others are waiting for it in the run.
            if failure and self._is_shared and not self._has_run:
                library.h5sweep_job_run(self._handle)
            library.h5sweep_job_destroy(self._handle)
            self._handle = c_void_p()

    # The job remembers a failure of the next four, and reports it on every rank when it is prepared.

    def add_step(self, name: str) -> None:
        library.h5sweep_job_add_step(self._handle, name.encode())

    def set(self, settings: Iterable[Setting]) -> None:
        for name, text in settings:
            library.h5sweep_job_set(self._handle, name, text)

    def add_input(self, path: bytes) -> None:
        library.h5sweep_job_add_input(self._handle, path)

    def set_input_array(self, values: Any, split_axis: int) -> None:
        self._arrays.append(values)
        few = FEW_VALUES_ON_GPU if _arrays.is_on_gpu(values) else FEW_VALUES_ON_HOST
        self._is_brief = not self._is_shared and math.prod(values.shape) <= few
        kind = _library.TYPES.index(_arrays.type_name(values))
        shape = (c_int64 * values.ndim)(*values.shape)
        library.h5sweep_job_set_input_array(
            self._handle, _arrays.address(values), kind, values.ndim, shape, split_axis
        )

    def prepare(self) -> None:
        self._check(self._wait_for(library.h5sweep_job_prepare))

    def result_names(self) -> list[str]:
        names = (library.h5sweep_job_result_name(self._handle, index) for index in itertools.count())
        return [decode(name) for name in itertools.takewhile(bool, names)]

    def result(self, name: str) -> Result:
        kind, axes, shape, start = c_int(), c_int(), (c_int64 * (_library.MAX_AXES + 1))(), c_int64()
        self._check(
            library.h5sweep_job_result_shape(
                self._handle, name.encode(), byref(kind), byref(axes), shape, byref(start)
            )
        )
        return Result(tuple(shape[: axes.value]), _library.TYPES[kind.value], start.value)

    def axis_attribute(self, axis: int, key: str) -> str | None:
        text = library.h5sweep_job_axis_attribute(self._handle, axis, key.encode())
        return None if text is None else decode(text)

    def coordinate(self, axis: int, first: int, count: int) -> Any:
        values = np.empty(count, np.longdouble)
        self._check(library.h5sweep_job_coordinate(self._handle, axis, first, count, _arrays.address(values)))
        return values

    def output_array(self, name: str, beside: object = None) -> Any:
        """A new array, which the run will fill."""
        result = self.result(name)
        values = _arrays.empty_beside(beside, result.shape, result.type)
        self._arrays.append(values)
        self._writes_file = False
        self._check(
            library.h5sweep_job_set_output_array(self._handle, name.encode(), _arrays.address(values))
        )
        return values

    def run(self) -> None:
        self._has_run = True
        self._is_brief &= not self._writes_file
        status = self._wait_for(library.h5sweep_job_run)
        for kind, text in self._messages:
            if kind == _library.WARNING:
                warn(decode(text))
            elif kind == _library.REPORT:
                print(decode(text), file=sys.stderr)
            else:
                logging.getLogger("h5sweep").info("%s", decode(text))
        self._check(status)

    def _check(self, status: int) -> None:
        if status:
            raise Error(decode(library.h5sweep_job_error(self._handle)))

    def _wait_for(self, function: Any) -> int:
        if self._is_brief:
            return int(function(self._handle))
        # On the caller's thread, Ctrl-C would be raised inside the listener, where ctypes drops it.
        library.h5sweep_job_on_progress(self._handle, self._listeners[1], None)
        status: list[int] = []
        done = threading.Event()

        def call() -> None:
            with self._in_use:
                status.append(function(self._handle))
            done.set()

        threading.Thread(target=call, name="h5sweep").start()
        began, line = time.monotonic(), ""
        try:
            while not done.wait(SECONDS_BETWEEN_LOOKS):
                if (
                    self._progress
                    and time.monotonic() - began > SECONDS_BEFORE_PROGRESS
                    and self._is_watched()
                ):
                    number, passes, fraction, rate = self._progress
                    line = f"h5sweep: {fraction:4.0%}, pass {number} of {passes}, {rate / 1e9:6.2f} GB/s"
                    print(f"\r{line}", end="", file=sys.stderr, flush=True)
        finally:
            if line:
                print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
        return status[0]

    def _is_watched(self) -> bool:
        if self._shows_progress is not None:
            return self._shows_progress
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
