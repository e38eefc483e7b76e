"""Teams: their sections, acts and conditions, checked into one program."""
