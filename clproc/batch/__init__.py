"""Many jobs: finding inputs, the journal, and running here or on a cluster."""
