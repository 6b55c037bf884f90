schema_version: 1
arrows:
  cart: &a
    status: AUDITED # é
    parent: tax
    blocks: [tax, "none"]
    detail: cart.md
    next: add: totals
    drift: |
      two
  tax: {parent: cart, <<: *a}
segments:
  - id: ship
    specs: `a.md`
taxonomy: {core: [cart]}
unmapped: {docs: [a.md]}
