"""How large a program may be. Each limit is far above real use; docs/limits.md lists them."""

FILE_BYTES = 4_000_000
TOKENS = 1_000_000
"""Words and signs in a file. A comment or a bracketed sentence is one."""
SENTENCE_LENGTH = 1_000
NESTING = 80
"""Operators within operators, and blocks within blocks once procedures are expanded."""
INDEX_NESTING = 10
NUMBER_DIGITS = 400
"""Of a numerator or denominator, in a literal or at any point of a calculation."""
COUNTER_VALUE = 1_000_000_000
RANDOM_STARTS = 10_000
DELAY = 1_000_000
STEP_BOUND = 100_000_000

# These four are totals over the expanded program.
ENTRIES = 100_000
MEMBERS = 250_000
"""Combinations of indices, in `For each`, `any`, `all`, `count` and `sum`."""
STEPS = 100_000
"""Steps, branches, loops and calls."""
TERMS = 1_000_000
"""Operands and operators. A computed index counts once for each member of its array."""

TEAM_MEMBERS = 200
MEMBER_FILES = 200
CHANNEL_SIZE = 100
MESSAGES = 20_000
"""Different ones, over all of a team's channels."""
MEMORY_SIZE = 64
"""Places along each axis of a working memory."""
COPIES = 32
TABLE_ROWS = 10_000
CONSTRAINTS = 12
"""Of one query."""
COMPARISONS = 10_000_000
"""Of a row with a constraint, over all queries."""
PERFORMATIVES = 1_000
"""Entries of that section."""

ERRORS = 100
"""Checking stops after this many."""
