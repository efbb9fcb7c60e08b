"""A student's advice for next semester, as they and their advisor have steered it."""
