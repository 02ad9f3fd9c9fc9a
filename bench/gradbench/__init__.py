"""enzpy as a tool of GradBench, the public comparison of differentiators."""
