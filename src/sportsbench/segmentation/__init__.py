"""Find strokes in untrimmed video by dynamic time warping."""
