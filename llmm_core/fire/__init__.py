"""The files of FIRE, the toolkit under the thesis's programs. See `docs/lflmm.md`."""
