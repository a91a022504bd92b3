"""All that reaches into lm-eval: the start-up hook, the task files, its evaluator and the export."""
