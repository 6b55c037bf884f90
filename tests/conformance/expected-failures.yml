# Parts of MCP that packhost does not offer. The suite fails if one of these passes.
server:
  - logging-set-level
  - tools-call-with-logging
  - tools-call-sampling
  - completion-complete
  - resources-subscribe
  - resources-unsubscribe
