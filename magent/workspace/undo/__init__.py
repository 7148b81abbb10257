"""What each turn changed on disk, and how to take it back."""
