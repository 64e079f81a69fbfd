"""How many real URLs a change blocks or frees, and the readers of the files that list them."""
