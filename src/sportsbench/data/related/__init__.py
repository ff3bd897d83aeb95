"""Find the samples that derive from one capture, by their content and by their paths."""
