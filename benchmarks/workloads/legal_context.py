"""Terms, offers and discovery files of three sizes.

The shipped pack fetches from public hosts only, so here verify is timed up to its first fetch, on
an offer that it halts on. `benchmarks.versus.legal_context` times it whole, on canned responses.
"""

from __future__ import annotations

import hashlib
import json
import random
from pathlib import Path

from benchmarks.support import Case, Json, Size, Workload

TERMS_URL = "https://tea.invalid/terms.md"
WORDS = ("buyer", "seller", "shall", "refund", "within", "days", "of", "the", "goods", "notice")
BYTES: dict[Size, int] = {"small": 2_000, "large": 100_000, "tenfold": 1_000_000}


def terms(size: int) -> str:
    """Markdown of exactly `size` bytes, with the line breaks and quotes that JSON must escape."""
    words = random.Random(size)
    lines = (" ".join(words.choices(WORDS, k=14)) + ' "as is".\n' for _ in range(size // 50 + 1))
    return "".join(lines)[:size]


def reference(text: str) -> str:
    return f"lcp:sha256:0x{hashlib.sha256(text.encode()).hexdigest()}"


def challenge(size: int) -> Json:
    """An x402 challenge of about `size` bytes, the protocol with the most to write."""

    def option(index: int) -> Json:
        return {
            "scheme": "exact",
            "network": f"eip155:{8000 + index}",
            "amount": 10**20 + index,
            "payTo": f"0x{index:040x}",
            "maxTimeoutSeconds": 60,
            "extra": {"name": "USDC", "version": "2"},
        }

    count = size // len(json.dumps(option(0))) + 1
    return {"x402Version": 2, "accepts": [option(index) for index in range(count)]}


def placing(size: int) -> Json:
    """The arguments of `lcp_place_reference`."""
    offer = {"protocol": "x402", "document": challenge(size)}
    return {**offer, "reference": reference("tea"), "termsUrl": TERMS_URL}


def extracting(size: int) -> Json:
    """The arguments of `lcp_extract_reference`."""
    value = reference("tea").removeprefix("lcp:sha256:")
    info = {"type": "sha256", "value": value, "legalContextUrl": TERMS_URL}
    document = {**challenge(size), "extensions": {"legalContext": {"info": info}}}
    return {"protocol": "x402", "document": document}


def prepare(scratch: Path, size: Size) -> Workload:
    count = BYTES[size]
    text = terms(count)
    inline = {"termsUrl": TERMS_URL, "termsFormat": "markdown", "terms": text}
    listing = {"terms": TERMS_URL, "atr_hash": "0x", "x-offers": challenge(count)}
    bare_offer = {"protocol": "x402", "document": challenge(count)}
    cases = [
        Case("lcp_compute_atrhash", {"terms": text}),
        Case("lcp_generate_legal_context", inline),
        Case("lcp_verify_before_pay", bare_offer, label="offer without a reference", fails=True),
        Case("lcp_scaffold_integration", {"target": "seller"}),
        Case("lcp_place_reference", placing(count)),
        Case("lcp_extract_reference", extracting(count)),
        Case("lcp_lint_legal_context", {"content": json.dumps(listing)}),
    ]
    return Workload(cases, f"terms and documents of {count // 1000:,} kB")
