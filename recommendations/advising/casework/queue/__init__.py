"""What an advisor should do today."""
