"""Finding defects in the window: the heat map, the nearest good patches and the threshold."""
