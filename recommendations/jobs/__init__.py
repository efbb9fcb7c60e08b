"""Background work whose state lives in the database, so that a lost worker or broker loses nothing."""
