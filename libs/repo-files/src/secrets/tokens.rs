//! Finds tokens by the prefixes that their issuers give them.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::literal::looks_random;
use super::{run_end, searcher};

/// What follows a prefix.
#[derive(Clone, Copy)]
enum Body {
    /// At least this many letters and digits.
    Plain(usize),
    /// At least this many, also with `-`, `_` and `.`, and unlike a name made of words.
    Joined(usize),
    /// At least this many capitals and digits, and nothing after them.
    Capitals(usize),
    /// The rest of an address.
    Path,
    /// The rest of a JSON Web Token's three parts.
    Jwt,
    /// At least this many, as for `Joined`, after the number of a Telegram bot.
    OfBot(usize),
}

use Body::{Capitals, Joined, Jwt, OfBot, Path, Plain};

#[rustfmt::skip]
const SHAPES: &[(&str, Body)] = &[
    // GitHub and GitLab.
    ("ghp_", Plain(30)), ("gho_", Plain(30)), ("ghu_", Plain(30)), ("ghs_", Plain(30)),
    ("ghr_", Plain(30)), ("github_pat_", Joined(30)), ("glpat-", Joined(20)), ("glrt-", Joined(20)),
    ("gldt-", Joined(20)), ("glptt-", Joined(20)),
    // AWS, Google, DigitalOcean, Vault, Doppler, Tailscale, Databricks and Supabase.
    ("AKIA", Capitals(16)), ("ASIA", Capitals(16)), ("AIza", Joined(30)), ("ya29.", Joined(30)),
    ("GOCSPX-", Joined(20)), ("1//0", Joined(40)), ("dop_v1_", Plain(40)), ("doo_v1_", Plain(40)),
    ("hvs.", Joined(24)), ("dp.pt.", Plain(30)), ("dp.st.", Joined(30)), ("tskey-", Joined(20)),
    ("dapi", Plain(32)), ("sbp_", Plain(40)), ("sb_secret_", Joined(20)),
    // OpenAI and Anthropic, Hugging Face, Groq, xAI, Replicate and Perplexity.
    ("sk-", Joined(20)), ("hf_", Plain(30)), ("gsk_", Plain(40)), ("xai-", Plain(40)),
    ("r8_", Plain(30)), ("pplx-", Plain(40)),
    // Package registries.
    ("npm_", Plain(30)), ("pypi-", Joined(50)), ("rubygems_", Plain(40)), ("dckr_pat_", Joined(20)),
    // Stripe, Shopify and Square.
    ("sk_live_", Plain(16)), ("sk_test_", Plain(16)), ("rk_live_", Plain(16)),
    ("rk_test_", Plain(16)), ("whsec_", Plain(24)), ("shpat_", Plain(32)), ("shpss_", Plain(32)),
    ("sq0atp-", Joined(20)), ("sq0csp-", Joined(20)),
    // Slack, Discord, SendGrid, Atlassian, Linear, Notion, Figma, Postman, Grafana and Sentry.
    ("xox", Joined(20)), ("xapp-", Joined(20)), ("hooks.slack.com/services/", Path),
    ("discord.com/api/webhooks/", Path), ("SG.", Joined(40)), ("ATATT3", Joined(40)),
    ("lin_api_", Plain(30)), ("ntn_", Plain(40)), ("figd_", Joined(30)), ("PMAK-", Joined(40)),
    ("glsa_", Joined(30)), ("sntry", Joined(40)),
    // Telegram, Mailgun and NVIDIA.
    (":AA", OfBot(30)), ("key-", Plain(32)), ("nvapi-", Joined(40)),
    // In two parts, so that this file holds none.
    (concat!("AGE-SECRET-", "KEY-1"), Plain(20)),
    ("eyJ", Jwt),
];

pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    static PREFIXES: LazyLock<AhoCorasick> =
        LazyLock::new(|| searcher(SHAPES.iter().map(|(prefix, _)| *prefix)));
    let mut judged = 0;
    for hit in PREFIXES.find_iter(text) {
        let (body, before) = (SHAPES[hit.pattern()].1, &text.as_bytes()[..hit.start()]);
        let can_start = match body {
            OfBot(_) => {
                before.last_chunk::<6>().is_some_and(|id| id.iter().all(u8::is_ascii_digit))
            }
            _ => starts_word(before),
        };
        if hit.start() < judged || !can_start {
            continue;
        }
        let end = run_end(text, hit.end(), |byte| match body {
            Plain(_) | Capitals(_) => byte.is_ascii_alphanumeric(),
            Joined(_) | OfBot(_) | Jwt => byte.is_ascii_alphanumeric() || b"-_.".contains(&byte),
            Path => byte.is_ascii_alphanumeric() || b"-_/".contains(&byte),
        });
        let rest = text[hit.end()..end].trim_end_matches('.');
        if body.fits(rest) {
            found.push(hit.start()..hit.end() + rest.len());
        }
        judged = end;
    }
}

impl Body {
    fn fits(self, body: &str) -> bool {
        let is_unlike_words = || {
            let is_mixed = |part: &str| {
                let has = |class: fn(&u8) -> bool| part.as_bytes().iter().any(class);
                part.len() >= 8 && (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase))
            };
            body.split(['-', '_', '.', '/']).any(|part| part.len() >= 20 || is_mixed(part))
                || looks_random(body)
        };
        match self {
            Plain(least) => body.len() >= least,
            Joined(least) | OfBot(least) => body.len() >= least && is_unlike_words(),
            Capitals(least) => body.len() >= least && !body.contains(char::is_lowercase),
            Path => body.len() >= 30 && is_unlike_words(),
            Jwt => body.split('.').filter(|part| part.len() >= 10).count() >= 3,
        }
    }
}

/// A word also starts after an escape: `\n`, `\u003d` or `%3D`.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', _] | [.., b'\\', b'u', _, _, _, _] | [.., b'%', _, _] => true,
        [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
