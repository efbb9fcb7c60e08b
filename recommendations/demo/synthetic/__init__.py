"""A synthetic university, for the demo, tests and benchmarks."""

from recommendations.demo.synthetic.folder import write_folder
from recommendations.demo.synthetic.university import University, generate, simulate

__all__ = ["University", "generate", "simulate", "write_folder"]
