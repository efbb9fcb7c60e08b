"""The advisors' workspace: flags, notes and outreach."""
