"""Moving history in and out, and taking care of it."""
