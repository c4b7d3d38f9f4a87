"""Telling work that ends at once from work that would take minutes."""

import signal
from contextlib import contextmanager


class Hang(BaseException):
    """Not an Exception, which the code under test might catch."""


@contextmanager
def hang_after(seconds):
    """In seconds of this process's CPU, which a busy machine does not use up."""

    def stop(*_):
        raise Hang

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
