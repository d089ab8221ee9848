"""All that knows Numba. Nothing imports it until a recording starts."""
