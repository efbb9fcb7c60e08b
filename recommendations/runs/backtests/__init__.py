"""Every method scored on past terms of the stored records."""
