"""One self-contained page for a safety review."""
