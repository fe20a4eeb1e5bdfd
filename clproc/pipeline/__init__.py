"""One job: source -> device -> sink, and its report."""
