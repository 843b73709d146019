"""What is said in a file, as timed text: its subtitles, and a transcript of its sound."""
