"""The libraries, queries and checks that lcp-docs is measured with."""
