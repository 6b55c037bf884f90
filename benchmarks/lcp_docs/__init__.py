"""The libraries, queries and checks that lcp-docs is measured with.

`queries.json` is model-labelled. It was written before any ranking was run on it, and has since
guided changes to the ranking, as the reference set has.
"""
