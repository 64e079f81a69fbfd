"""The history of sites: reading it, and moving it in and out."""
