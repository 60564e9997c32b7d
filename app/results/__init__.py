"""What is asked of an analysis and what comes of it, in numbers, words and plots. Nothing here touches a file."""
