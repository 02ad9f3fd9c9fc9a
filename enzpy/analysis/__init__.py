"""Facts about IR. Each analysis is a snapshot, and changes nothing."""
