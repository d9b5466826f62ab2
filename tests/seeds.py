"""How many random cases a test takes."""

import os


def seeds(usual):
    """So many, or as many as `FERZ_RANDOM_MODELS` asks for in a long run."""
    return range(max(usual, int(os.environ.get("FERZ_RANDOM_MODELS", 0))))
