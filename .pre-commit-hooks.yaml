- id: looplint
  name: looplint
  description: Find endless retries, stuck counters, unguarded paging, N+1 queries and missing timeouts in Python loops
  entry: looplint check --force-exclude
  language: python
  types_or: [python, jupyter]
  # looplint spreads the files over the cores itself, and prints one sorted report.
  require_serial: true
