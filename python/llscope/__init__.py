"""What LLVM did to your code, and what that code then did.

`open` reads a profile, and `record_numba` makes one of Numba's functions.
"""

from ._library import Error
from ._profile import Profile, Row, Value, open
from ._recording import Recording, UnrecordedWarning, record_numba

__all__ = ["Error", "Profile", "Recording", "Row", "UnrecordedWarning", "Value", "open", "record_numba"]
