"""One report, and a writer for each format."""
