"""From a run's folder to its records."""
