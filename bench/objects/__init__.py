"""What classes, recursion and long lists cost, beside the same work done without them."""
