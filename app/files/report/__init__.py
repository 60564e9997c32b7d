"""The PDF report of a run or a series."""
