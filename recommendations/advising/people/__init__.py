"""Who has launched, which student or advisor they are, and whom they may see."""
