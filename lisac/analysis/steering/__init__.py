"""An agent that consults its own model while it runs: forecasts, and plans chosen by a property."""
