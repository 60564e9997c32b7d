"""Speed and accuracy studies. `python -m benchmarks` runs them and rewrites docs/benchmarks.md."""
