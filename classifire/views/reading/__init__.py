"""How the data was read, and the choices about it."""
