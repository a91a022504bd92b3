"""From the `data` setting to the items that a task asks.

`sources` and `hub` find a task's files, `tables` opens them, `columns` says which column holds what, and
`rows` makes the items. For a translation, `matching` pairs its rows with the English ones, and `align` and
`overlay` use those pairs. `load` runs these steps once for each task, and `task` adds the prompts.
"""
