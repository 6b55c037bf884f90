//! Splices a status, a text or a new spec into a spec file, in the form that the file uses.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::format::document::Document;
use crate::format::id;
use crate::format::specs::{Form, Marker, Spec, Status, table};
use crate::format::text::{inside_bold, line_end, missing_line_ends};

const BOLD: &str = "**";

/// A spec file as it is on disk now.
pub struct SpecFile<'a> {
    pub path: &'a str,
    pub source: String,
    pub document: Document,
}

/// New text for a range of the file.
type Splice = (Range<usize>, String);

impl<'a> SpecFile<'a> {
    pub fn new(path: &'a str, source: String) -> Self {
        Self { path, document: Document::parse(path, &source), source }
    }

    pub fn with_status(&self, spec: &Spec, status: Status) -> Result<String> {
        let splice = match &spec.place.marker {
            _ if spec.status == status => return Ok(self.source.clone()),
            Marker::Missing(at) => {
                let marker = status.marker();
                let new = match spec.form {
                    Form::Bullet | Form::Row => format!("[{marker}] "),
                    Form::Heading if self.source[..*at].ends_with(char::is_whitespace) => {
                        format!("[{marker}] ")
                    }
                    Form::Heading => format!(" [{marker}]"),
                    Form::Paragraph => format!(" `[{marker}]`"),
                };
                Some((*at..*at, new))
            }
            _ => self.restated(spec, status),
        };
        self.first_that_reads_back(splice, (&spec.id, status, &spec.text))
    }

    pub fn with_text(&self, spec: &Spec, text: &str) -> Result<String> {
        let text = unbolded(spec.form, text);
        let (span, written) = (spec.place.text.clone(), escaped(spec.form, text));
        // A text with bold parts of its own cannot also be bold as a whole.
        let plain = spec.place.is_bold.then(|| span.start - BOLD.len()..span.end + BOLD.len());
        let splices = [Some(span), plain].into_iter().flatten().map(|span| (span, written.clone()));
        self.first_that_reads_back(splices, (&spec.id, spec.status, text))
    }

    /// Puts the spec after the last one with its stem, as that is under the right heading, or else
    /// at the end of the file. It is written as that one is.
    pub fn with_new_spec(&self, id: &str, text: &str) -> Result<String> {
        let (source, specs, end) = (&self.source, &self.document.specs, line_end(&self.source));
        let sibling = specs.iter().rfind(|spec| id::stem(&spec.id) == id::stem(id));
        let model = sibling.or(specs.last());
        let form = model.map_or(Form::Bullet, |model| model.form);
        let text = unbolded(form, text);
        let is_neighbour = |spec: &&Spec| {
            sibling.is_some()
                || form == Form::Row
                || source[spec.place.item.end..].trim().is_empty()
        };
        let neighbour = model.filter(is_neighbour).map(|spec| spec.place.item.end);
        let at = neighbour.unwrap_or(source.len());
        let line_ends = match form {
            Form::Bullet | Form::Row if neighbour.is_some() => {
                usize::from(!source[..at].ends_with(['\n', '\r']))
            }
            _ => missing_line_ends(&source[..at]),
        };
        // A paragraph that came right after the model must not become a part of the new text.
        let next_line = source[at..].split(['\n', '\r']).next().unwrap_or("");
        let needs_gap =
            matches!(form, Form::Heading | Form::Paragraph) && !next_line.trim().is_empty();
        let (before, after) = (end.repeat(line_ends), end.repeat(1 + usize::from(needs_gap)));
        let spellings = match model {
            Some(model) if form == Form::Row => self.rows_like(model, id, text),
            _ => self.spellings_like(model, id, text),
        };
        let splices = spellings.into_iter().map(|spec| (at..at, format!("{before}{spec}{after}")));
        self.first_that_reads_back(splices, (id, Status::Open, text))
    }

    /// The ways to write an open spec that is no row, from the most like `model` to the plainest.
    fn spellings_like(&self, model: Option<&Spec>, id: &str, text: &str) -> Vec<String> {
        let end = line_end(&self.source);
        let Some(model) = model else { return vec![format!("- [ ] **{id}**: {text}")] };
        let (source, place) = (&self.source, &model.place);
        let lead = &source[place.item.start..place.id];
        let plainest = match model.form {
            Form::Heading => {
                format!("{} {id} [ ]{end}", lead.split_whitespace().next().unwrap_or("#"))
            }
            Form::Paragraph => format!("**{id}** `[ ]`{end}"),
            _ => format!("- [ ] **{id}**: "),
        };
        let bold = if place.is_bold { BOLD } else { "" };
        let (head, id_end) =
            (place.item.start..place.text.start - bold.len(), place.id + model.id.len());
        let mut splices = vec![(place.id..id_end, id.to_owned())];
        match place.marker {
            // With no marker, not every text would be read as a spec.
            Marker::Missing(at) if model.form == Form::Bullet => {
                splices.push((at..at, "[ ] ".into()))
            }
            _ => splices.extend(self.restated(model, Status::Open).filter(|s| s.0.end <= head.end)),
        }
        // A title or a note between the ID and the text is the model's own.
        let between =
            self.spliced(id_end..head.end, splices.iter().map(|s| (s.0.clone(), String::new())));
        let is_plain = !between.replacen("Status", "", 1).contains(char::is_alphanumeric)
            && (model.form != Form::Bullet || !between.contains(['\n', '\r']));
        let heads = is_plain.then(|| self.spliced(head, splices)).into_iter().chain([plainest]);
        heads
            .flat_map(|head| [format!("{head}{bold}{text}{bold}"), format!("{head}{text}")])
            .collect()
    }

    /// A row has the model's cells. Those that are neither ID, status nor text are left empty.
    fn rows_like(&self, model: &Spec, id: &str, text: &str) -> Vec<String> {
        let place = &model.place;
        let row = self.source[place.item.clone()].trim_end_matches(['\n', '\r']);
        let offset = |part: &str| part.as_ptr().addr() - self.source.as_ptr().addr();
        let spans =
            table::cells(row, None).into_iter().map(|cell| offset(cell)..offset(cell) + cell.len());
        let mut cells: Vec<Range<usize>> = Vec::new();
        for span in spans {
            // A `|` in a code span of the text is no border.
            match cells
                .last_mut()
                .filter(|_| place.text.start < span.start && span.start < place.text.end)
            {
                Some(last) if last.end > place.text.start => last.end = span.end,
                _ => cells.push(span),
            }
        }
        let status = self.restated(model, Status::Open);
        let bold = if place.is_bold { BOLD } else { "" };
        let text_span = place.text.start - bold.len()..place.text.end + bold.len();
        let row_with = |written: String| {
            let mut splices = vec![
                (place.id..place.id + model.id.len(), id.to_owned()),
                (text_span.clone(), written),
            ];
            splices.extend(status.clone());
            for cell in &cells {
                let holds = |at: usize| cell.contains(&at);
                let text = &self.source[cell.clone()];
                if holds(place.id) {
                    // An anchor would be the model's.
                    let anchor = text.find("</a>").map_or(0, |at| at + "</a>".len());
                    splices.push((cell.start..cell.start + anchor, String::new()));
                } else if let Some((marker, _)) =
                    status.as_ref().filter(|s| holds(s.0.start) && !holds(text_span.start))
                {
                    // What follows the marker, such as the number of an issue, is the model's too.
                    let rest =
                        self.source[marker.end..cell.end].trim_start_matches([']', '`', '*', '_']);
                    splices.push((cell.end - rest.len()..cell.end, String::new()));
                } else if !holds(text_span.start) {
                    splices.push((cell.clone(), String::new()));
                }
            }
            self.spliced(place.item.start..place.item.start + row.len(), splices)
        };
        let written = escaped(Form::Row, text);
        vec![row_with(format!("{bold}{written}{bold}")), row_with(written)]
    }

    /// Puts `status` in the place of the spec's own, as a marker or a word. `None` if it has none.
    fn restated(&self, spec: &Spec, status: Status) -> Option<Splice> {
        match &spec.place.marker {
            Marker::Box(span) => Some((span.clone(), status.marker().into())),
            Marker::Word(span) => {
                let (first, rest) = status.name().split_at(1);
                let is_lower = self.source[span.clone()].starts_with(char::is_lowercase);
                Some((
                    span.clone(),
                    if is_lower { first.into() } else { first.to_uppercase() } + rest,
                ))
            }
            Marker::Missing(_) => None,
        }
    }

    /// A range of the file, with those of the splices made that lie in it. None may overlap.
    fn spliced(&self, range: Range<usize>, splices: impl IntoIterator<Item = Splice>) -> String {
        let is_inside = |(span, _): &Splice| range.start <= span.start && span.end <= range.end;
        let mut splices: Vec<_> = splices.into_iter().filter(is_inside).collect();
        splices.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut copied) = (String::new(), range.start);
        for (span, new) in splices {
            text.extend([&self.source[copied.min(span.start)..span.start], &new]);
            copied = span.end;
        }
        text + &self.source[copied..range.end]
    }

    /// The file after the first splice with which it holds `meant`, and every other spec as before.
    fn first_that_reads_back(
        &self,
        splices: impl IntoIterator<Item = Splice>,
        meant: (&str, Status, &str),
    ) -> Result<String> {
        fn parts(spec: &Spec) -> (&str, Status, &str) {
            (&spec.id, spec.status, &spec.text)
        }
        let old = &self.document.specs;
        let is_new = !old.iter().any(|spec| *spec.id == *meant.0);
        let reads_back = |after: &String| {
            let new = Document::parse(self.path, after).specs;
            let [old_others, new_others] =
                [old, &new].map(|specs| specs.iter().map(parts).filter(|spec| spec.0 != meant.0));
            new.iter().map(parts).find(|spec| spec.0 == meant.0) == Some(meant)
                && new.len() == old.len() + usize::from(is_new)
                && old_others.eq(new_others)
        };
        let mut outcomes =
            splices.into_iter().map(|splice| self.spliced(0..self.source.len(), [splice]));
        outcomes.find(reads_back).ok_or_else(|| {
            Error::Refused(format!(
                "{} would not read back from {} as given. Look there for an unclosed code fence or comment, or reword the text as a sentence with `shall`",
                meant.0, self.path
            ))
        })
    }
}

/// Outside bullets, `**` around a whole text is the file's style and no part of the text.
fn unbolded(form: Form, text: &str) -> &str {
    inside_bold(text).filter(|_| form != Form::Bullet).unwrap_or(text)
}

fn escaped(form: Form, text: &str) -> String {
    if form == Form::Row { text.replace('|', "\\|") } else { text.into() }
}
