"""The work of `mvlm translate`: from English tasks to a folder of workbooks that `data` can name."""
