"""The table and the plot in each format. Text from a run stays text in all of them."""
