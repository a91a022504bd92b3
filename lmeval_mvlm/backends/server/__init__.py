"""The engine behind `mvlm-api`: any server that speaks OpenAI's chat completions."""
