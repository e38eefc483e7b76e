"""The middle end: the reasoning cycle, written once as IR."""
