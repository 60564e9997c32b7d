"""What `import rheotrap` offers. It calls the commands' own functions, so it has their options and their numbers."""
