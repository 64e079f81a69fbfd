"""An offline tour: made-up sites, taken through the real pipeline in a temporary database."""
