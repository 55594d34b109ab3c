"""Support code for training: validation, divergence detection, model files and batching."""
