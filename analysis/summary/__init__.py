"""From positions, as they arrive, to a clean summary of constant size. Knows no fluid model."""
