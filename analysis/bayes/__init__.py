"""From the summary of a record to the posterior of the fluid and the trap."""
