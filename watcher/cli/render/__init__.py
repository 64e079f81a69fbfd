"""Reports and remarks, written out for a terminal, a pull request or a CI run."""
