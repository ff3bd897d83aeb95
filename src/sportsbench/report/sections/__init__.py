"""The sections of a report, one module for each topic. A section without blocks is omitted."""
