"""The PRISM back end."""
