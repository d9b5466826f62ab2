"""The command line, and the demo that it can run."""
