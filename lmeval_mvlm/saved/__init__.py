"""`mvlm score`: make a run of replies that are saved in files."""
