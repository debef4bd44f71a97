//! A name that is nearly always short, and then allocates nothing.

use std::fmt;
use std::ops::Deref;

/// The most bytes that a [`Name`] holds in itself.
const NEAR_BYTES: usize = 22;

/// Text that is copied far more often than it is read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name(Bytes);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Bytes {
    /// So many from the start count. The rest are zero.
    Near([u8; NEAR_BYTES], u8),
    Far(Box<str>),
}

impl Name {
    /// The empty name.
    pub const NONE: Name = Name(Bytes::Near([0; NEAR_BYTES], 0));

    /// Whether it is [`Name::NONE`].
    pub fn is_empty(&self) -> bool {
        matches!(self.0, Bytes::Near(_, 0))
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Bytes::Near(bytes, length) => {
                str::from_utf8(&bytes[..*length as usize]).expect("a copy of a `str`")
            }
            Bytes::Far(text) => text,
        }
    }

    /// The text, to keep. `to_string` would go through a formatter.
    pub fn owned(&self) -> String {
        self.as_str().to_owned()
    }
}

impl Default for Name {
    fn default() -> Name {
        Name::NONE
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Name {
        if text.len() > NEAR_BYTES {
            return Name(Bytes::Far(text.into()));
        }
        let mut bytes = [0; NEAR_BYTES];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Name(Bytes::Near(bytes, text.len() as u8))
    }
}

impl From<String> for Name {
    fn from(text: String) -> Name {
        Name::from(text.as_str())
    }
}

impl Deref for Name {
    type Target = str;
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

#[test]
fn it_keeps_text_of_any_length() {
    for length in 0..2 * NEAR_BYTES {
        let text = "é".repeat(length / 2) + &"x".repeat(length % 2);
        let name = Name::from(text.as_str());
        assert_eq!(name.as_str(), text);
        assert_eq!(name.is_empty(), text.is_empty());
        assert_ne!(name, Name::from(text + "\0"));
    }
}
