"""The one owner of a run's folder: its names, writing it, reading it, evaluating and scoring again."""
