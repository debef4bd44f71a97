//! Cuts the line continuations out of a text, so that the lexer never meets one.

/// Enough line feeds for the lexer's longest look-ahead.
const SENTINEL: &[u8] = b"\n\n\n\n";

/// A text without its line continuations.
pub(super) struct Spliced {
    /// What is left, and then the [`SENTINEL`].
    pub text: Vec<u8>,
    /// For each continuation, its offset in `text` and the bytes removed so far. The last entry is
    /// never reached.
    pub cuts: Vec<(usize, usize)>,
    /// The continuations, end to end.
    removed: Vec<u8>,
}

impl Spliced {
    /// Works in place: a short run spends more on new pages of memory than on reading them.
    pub fn new(mut text: Vec<u8>) -> Spliced {
        const CHUNK: usize = 256;
        let source = text.as_mut_slice();
        let mut cuts = Vec::new();
        let mut removed = Vec::new();
        // The bytes from here to `at` have yet to be moved over the gap.
        let mut unmoved = 0;
        let mut at = 0;
        while at < source.len() {
            let chunk_end = source.len().min(at + CHUNK);
            // `contains` is the standard library's optimised search, even in an unoptimised build.
            if !source[at..chunk_end].contains(&b'\\') {
                at = chunk_end;
            }
            while at < chunk_end {
                at += 1;
                if source[at - 1] == b'\\' && matches!(source.get(at), Some(b'\n' | b'\r')) {
                    let backslash = at - 1;
                    at += 1 + usize::from(source[at..].starts_with(b"\r\n"));
                    let gap = removed.len();
                    removed.extend_from_slice(&source[backslash..at]);
                    source.copy_within(unmoved..backslash, unmoved - gap);
                    cuts.push((backslash - gap, removed.len()));
                    unmoved = at;
                }
            }
        }
        if !removed.is_empty() {
            source.copy_within(unmoved.., unmoved - removed.len());
            text.truncate(text.len() - removed.len());
        }
        text.reserve_exact(SENTINEL.len());
        text.extend_from_slice(SENTINEL);
        cuts.push((usize::MAX, 0));
        Spliced {
            text,
            cuts,
            removed,
        }
    }

    /// What is left of the text.
    pub fn kept(&self) -> &[u8] {
        &self.text[..self.text.len() - SENTINEL.len()]
    }

    /// The length of the text as it was written.
    pub fn written_length(&self) -> usize {
        self.kept().len() + self.removed.len()
    }

    /// The text as it was written.
    pub fn written(&self) -> Vec<u8> {
        let mut written = Vec::with_capacity(self.written_length());
        let mut last = (0, 0);
        for &cut in &self.cuts[..self.cuts.len() - 1] {
            written.extend_from_slice(&self.text[last.0..cut.0]);
            written.extend_from_slice(&self.removed[last.1..cut.1]);
            last = cut;
        }
        written.extend_from_slice(&self.kept()[last.0..]);
        written
    }
}

#[test]
fn what_is_cut_out_can_be_put_back() {
    let long = "x".repeat(255);
    for (written, kept) in [
        ("", ""),
        ("a\\b\\", "a\\b\\"),
        ("\\\na\\\r\n\\\rb\\\\\n\nc\\\n", "ab\\\nc"),
        (&format!("{long}\\\r\n{long}"), &long.repeat(2)),
    ] {
        let spliced = Spliced::new(written.into());
        assert_eq!(spliced.kept(), kept.as_bytes());
        assert_eq!(spliced.written(), written.as_bytes());
        assert_eq!(spliced.written_length(), written.len());
    }
}
