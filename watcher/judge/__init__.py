"""What is wrong with a site, and its fix. Nothing here does I/O, and the time is always an argument."""
