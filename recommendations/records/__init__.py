"""What the institution says happened: catalogue, students and results."""
