"""What the installed package adds to the pack's data: the YAML file, untidy tables, overlays, the sample."""
