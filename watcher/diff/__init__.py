"""What a change between two files means. No I/O."""
