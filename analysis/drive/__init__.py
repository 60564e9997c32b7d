"""A bead that is driven: its response, the test for activity, and the design of a drive."""
