"""What Python does with containers, iterators and the objects of the user's classes."""
