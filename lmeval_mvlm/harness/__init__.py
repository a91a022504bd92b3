"""All that reaches into lm-eval: the start-up hook, the task class, the task files and the export."""
