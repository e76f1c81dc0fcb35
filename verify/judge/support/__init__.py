"""What `supported` and `rejected` rest on: surveys of points, and simulations."""
