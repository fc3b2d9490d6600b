"""The one geometry, compiled by Numba: lengths are int64 thousandths of the unit, and z is up."""
