"""Parse, render and merge notebooks."""
