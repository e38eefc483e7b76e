"""Machine code made from the IR, and the loops that drive it."""
