"""Model architectures and the interfaces that the trainer uses."""
