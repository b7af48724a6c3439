"""The tools. Each turns its arguments into a `Form`, and the `Outcome` into its result."""
