"""Find, download and read the built-in data sets and custom data sets."""
