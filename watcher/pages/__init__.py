"""What a page says to a crawler that runs no JavaScript. Nothing here does I/O."""
