"""What is stored: the directory layout, run records, result tables and their checksums."""
