"""The tab in which the mathematics moves: the equation, the map and the playground."""
