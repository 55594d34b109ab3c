"""Score submissions automatically, and store the results."""
