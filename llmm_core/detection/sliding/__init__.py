"""Where windows lie, what their patches see, and the search that scores them all."""
