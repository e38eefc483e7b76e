"""Random programs that are legal but odd, of which the reference never sees the text.

`generator` makes a `syntax` tree. `printer` writes it out for lisac, and `meaning` turns the same
tree into a program for the reference, so the two share nothing of lisac's front end.
"""
