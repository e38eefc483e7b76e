"""What a team adds to the reasoning cycle: channels, hearing and speaking."""
