"""All SQL. Functions take a connection, so that the use cases own their transactions."""
