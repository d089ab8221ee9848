"""The one call that records Numba's functions."""

import atexit
import os
import threading
import warnings
from collections.abc import Iterable

from ._library import Error, Path, call, encode
from ._profile import Profile
from ._session import COLLECTORS, TRACES, Session, flags_of

ALWAYS = COLLECTORS["frames"] | COLLECTORS["backtraces"]
LISTED_NAMES = 8


class UnrecordedWarning(UserWarning):
    """Some of Numba's code has no probes. The profile has the same words as a note."""


class _Recorder:
    """A process has one, because compiled code keeps the probes of the session that made it."""

    def __init__(self, settings: tuple[int, int, int]) -> None:
        from ._numba import hooks
        self.settings = settings
        self.session = Session(*settings)
        self.session.print_crashes()
        self.hooks = hooks.Hooks(self.session, self.admit)
        self.recording: Recording | None = None

    def admit(self, text: str, stacklevel: int = 1) -> None:
        self.session.add_note(text)
        warnings.warn(text, UnrecordedWarning, stacklevel=stacklevel + 1)

    def start(self, recompile: bool) -> None:
        from ._numba import earlier
        self.session.resume()
        self.hooks.install()
        if recompile:
            earlier.recompile(earlier.find(self.hooks.has_recorded))
        names = earlier.names_of_users(earlier.find(self.hooks.has_recorded))
        if names:
            listed = ", ".join(names[:LISTED_NAMES]) + (f" and {len(names) - LISTED_NAMES} more" if names[LISTED_NAMES:] else "")
            self.admit(f"Code that Numba compiled before recording began is not recorded: {listed}. Call llscope.record_numba "
                       f"earlier{'' if recompile else ', or with recompile=True'}.", stacklevel=3)

    def stop(self) -> None:
        self.hooks.remove()
        self.recording = None
        if self.session.has_results:
            self.session.pause()


_lock = threading.RLock()
_recorder: _Recorder | None = None


class Recording:
    """What `record_numba` returns. It stops at the end of a `with` block, or else when Python exits."""

    def __init__(self, recorder: _Recorder, output: Path | None) -> None:
        self._recorder, self._output = recorder, output
        self._final: Profile | None = None

    def profile(self) -> Profile:
        """The results so far, or up to the stop."""
        return self._final or self._recorder.session.profile()

    def stop(self) -> None:
        """Saves the profile. From now on Numba compiles as it does alone. A second call does nothing."""
        with _lock:
            if self._recorder.recording is not self:
                return
            atexit.unregister(self.stop)
            try:
                # A profile from after the pause would call its counts partial.
                if self._recorder.session.has_results:
                    self._final = self._recorder.session.profile()
            finally:
                self._recorder.stop()
        if self._final and self._output is not None:
            self._final.save(self._output)

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def record_numba(output: Path | None = "llscope.db", *, collect: str | Iterable[str] = ("calls", "blocks", "memory"),
                 trace: str | Iterable[str] = (), sample_lines: int = 1, recompile: bool = False) -> Recording:
    """Records the functions that Numba compiles from now on, on their Python lines, and prints a trace at a crash.

    The profile is saved at `output`, unless that is None. `collect`, `trace` and `sample_lines` are as in `llscope run`.
    With `recompile`, functions that are compiled already are compiled again, and so see today's values of globals.
    A later call goes on with the same results, and must collect the same things.
    """
    global _recorder
    settings = ALWAYS | flags_of(collect, COLLECTORS, "collect"), flags_of(trace, TRACES, "trace"), sample_lines
    from ._numba import support
    support.check()
    if output is not None:
        output = os.path.abspath(output)
        call("profile_check_path", encode(output))
    with _lock:
        _recorder = _recorder or _Recorder(settings)
        if _recorder.recording:
            raise Error("Numba is being recorded already; stop that recording first")
        if _recorder.settings != settings:
            raise Error("this process has recorded Numba with other settings, and its compiled code keeps those probes")
        recording = _recorder.recording = Recording(_recorder, output)
        try:
            _recorder.start(recompile)
        except BaseException:
            _recorder.stop()
            raise
        atexit.register(recording.stop)
        return recording
