"""The evals, each as plain Python with its `TASKS`. No derivative is written by hand."""
