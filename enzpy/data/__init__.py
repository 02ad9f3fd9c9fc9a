"""The caller's arrays, containers and objects: their kinds, shadows and shared memory."""
