"""Using a finished run: loading, prediction, export and Grad-CAM."""
