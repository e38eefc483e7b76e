"""The intermediate representation: the one meaning that every back end reads."""
