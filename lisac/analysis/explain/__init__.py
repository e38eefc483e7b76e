"""Why a property has its value: runs, ways to fail, strategies and what matters most."""
