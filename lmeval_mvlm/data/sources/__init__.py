"""Where a task's rows and images are: the `data` file, datasets and image folders."""
