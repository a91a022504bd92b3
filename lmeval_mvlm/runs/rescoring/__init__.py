"""Make a run of replies that are saved in files."""
