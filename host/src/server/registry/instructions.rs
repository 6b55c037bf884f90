//! Fits the packs' instructions into the budget that they share.

use packhost_plugin_api::host::lint::MAX_TEXT_CHARS;

use crate::server::pack::LoadedPack;

const SEPARATOR: &str = "\n\n";

#[derive(Default)]
pub struct Instructions {
    pub text: String,
    /// The packs whose part was cut.
    cut: Vec<String>,
}

impl Instructions {
    /// Only the parts longer than a fair share are cut, so a wordy pack cannot push out a brief one.
    pub fn merge<'a>(packs: impl Iterator<Item = &'a LoadedPack>) -> Self {
        let packs = packs.filter(|pack| !pack.manifest.instructions.trim().is_empty());
        let parts: Vec<_> = packs.map(|pack| (&pack.name, part(pack))).collect();
        let share = fair_share(parts.iter().map(|(_, text)| text.chars().count()).collect());
        let (mut texts, mut cut) = (Vec::new(), Vec::new());
        for (pack, text) in parts {
            if text.chars().count() <= share {
                texts.push(text);
                continue;
            }
            let head: String = text.chars().take(share.saturating_sub(1)).collect();
            texts.push(format!("{}…", head.rsplit_once(' ').map_or(&*head, |(words, _)| words)));
            cut.push(pack.clone());
        }
        Self { text: texts.join(SEPARATOR), cut }
    }

    /// Says so if models do not get them whole.
    pub fn notice(&self) -> Option<String> {
        (!self.cut.is_empty()).then(|| {
            format!(
                "the instructions of {} are cut, since clients take {MAX_TEXT_CHARS} characters from \
                 a server; disable a pack, or serve some apart with `--packs`",
                self.cut.join(", ")
            )
        })
    }
}

/// One library may be mounted twice, so a prefixed pack's part says which tools it speaks of.
fn part(pack: &LoadedPack) -> String {
    let text = pack.with_listed_names(pack.manifest.instructions.trim());
    match &*pack.settings.prefixed("") {
        "" => text,
        prefix => format!("Tools named {prefix}*: {text}"),
    }
}

/// The greatest length that each part may have.
fn fair_share(mut lengths: Vec<usize>) -> usize {
    lengths.sort_unstable();
    let mut left = MAX_TEXT_CHARS.saturating_sub(SEPARATOR.len() * lengths.len().saturating_sub(1));
    for (done, length) in lengths.iter().enumerate() {
        let fair = left / (lengths.len() - done);
        if *length > fair {
            return fair;
        }
        left -= length;
    }
    usize::MAX
}
