"""Complex numbers. They become pairs of real ones before anything is differentiated."""
