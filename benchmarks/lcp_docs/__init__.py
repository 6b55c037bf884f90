"""The libraries, queries and checks that lcp-docs is measured with.

All queries are model-labelled, and were written before any ranking was run on them.
`queries-core.json` and `queries-tuning.json` have since guided changes to the ranking.
`queries-held-out.json` covers twelve other libraries: score it, but never study its misses.
"""
