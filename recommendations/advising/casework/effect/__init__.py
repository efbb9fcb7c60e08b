"""Whether outreach and advice helped: what is kept to tell, the lottery, and the report."""
