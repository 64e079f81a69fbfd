"""The pages for people: each handler queries, then renders."""
