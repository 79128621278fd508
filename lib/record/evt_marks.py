"""Marks regions and loop iterations of your own for evt-record.

Copy this file beside your program. When the program is not being recorded, the marks do nothing, and a decorated
function stays as it is.

    import evt_marks

    @evt_marks.region("solve")
    def solve(steps):
        for step in range(steps):
            with evt_marks.iteration("steps", step), evt_marks.region("halo"):
                ...
"""
import contextlib
import os

_BEGIN, _END, _ITERATION_BEGIN, _ITERATION_END = range(4)


def _find_recorder():
    if "EVT_RECORD_FOLDER" not in os.environ:
        return None
    import ctypes

    # PyDLL keeps the interpreter's lock, so a mark never lets another thread in.
    record = getattr(ctypes.PyDLL(None), "evt_record_mark", None)
    if record:
        record.argtypes = ctypes.c_int, ctypes.c_char_p, ctypes.c_longlong
        record.restype = None
    return record


_record = _find_recorder()


class _Mark(contextlib.ContextDecorator):
    def __init__(self, begin, end, name, number):
        self.begin, self.end, self.name, self.number = begin, end, os.fsencode(name), number

    def __enter__(self):
        _record(self.begin, self.name, self.number)

    def __exit__(self, *exception):
        _record(self.end, self.name, self.number)


class _NoMark(contextlib.nullcontext):
    def __call__(self, function):
        return function


_NO_MARK = _NoMark()


def region(name):
    """A region, for a `with` statement or as a decorator."""
    return _Mark(_BEGIN, _END, name, 0) if _record else _NO_MARK


def iteration(loop, number):
    """One iteration of a loop, for a `with` statement."""
    return _Mark(_ITERATION_BEGIN, _ITERATION_END, loop, number) if _record else _NO_MARK
