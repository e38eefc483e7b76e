"""What doubles cannot answer: decimals of any length and range, and exact fractions."""
