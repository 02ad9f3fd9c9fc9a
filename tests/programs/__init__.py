"""Programs built from containers, classes, closures and recursion, as their authors write them."""
