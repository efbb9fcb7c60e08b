"""Files uploaded in the admin: preview, then import."""
