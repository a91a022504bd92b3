"""What every other part builds on: items, benchmarks, languages, prompts, readers and metrics."""
