"""The Python interface, which the package itself exports: `evaluate`, `load_run` and `MvlmCallback`."""
