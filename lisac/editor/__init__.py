"""Formatting, highlighting and the language server, all driven by the compiler's own parser."""
