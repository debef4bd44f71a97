//! Arguments, before they are understood. The macro, the Builder and the manifest all give theirs
//! in this form, so each option is checked in one place.

use crate::Error;

/// Where an argument was written, as a number that only its reader understands.
pub type Origin = Option<usize>;

/// An argument.
#[derive(Clone, Debug, Hash)]
pub struct Value {
    /// What it is.
    pub kind: Kind,
    /// Where it was written.
    pub origin: Origin,
}

/// What a [`Value`] is.
#[derive(Clone, Debug, Hash)]
pub enum Kind {
    /// `true` or `false`.
    Bool(bool),
    /// A number, in decimal.
    Number(String),
    /// A string.
    Text(String),
    /// `[a, b]`
    List(Vec<Value>),
    /// `{ key = value }`
    Table(Vec<Entry>),
}

/// A key and its value.
#[derive(Clone, Debug, Hash)]
pub struct Entry {
    /// The key.
    pub key: String,
    /// Where the key was written.
    pub origin: Origin,
    /// The value.
    pub value: Value,
}

#[cfg(feature = "builder")]
impl Entry {
    pub(crate) fn new(key: impl Into<String>, kind: Kind) -> Entry {
        Entry {
            key: key.into(),
            origin: None,
            value: kind.into(),
        }
    }
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Value {
        Value { kind, origin: None }
    }
}

impl Value {
    pub(crate) fn expected(&self, what: &str) -> Error {
        Error::new(self.origin, format!("expected {what}"))
    }

    pub(crate) fn bool(&self) -> Result<bool, Error> {
        if let Kind::Bool(value) = self.kind {
            Ok(value)
        } else {
            Err(self.expected("`true` or `false`"))
        }
    }

    pub(crate) fn text(&self) -> Result<&str, Error> {
        if let Kind::Text(text) = &self.kind {
            Ok(text)
        } else {
            Err(self.expected("a string"))
        }
    }

    pub(crate) fn number<T: std::str::FromStr>(&self, what: &str) -> Result<T, Error> {
        let Kind::Number(text) = &self.kind else {
            return Err(self.expected(what));
        };
        text.parse().map_err(|_| self.expected(what))
    }

    pub(crate) fn whole_number(&self) -> Result<u32, Error> {
        self.number("a whole number")
    }

    pub(crate) fn list(&self) -> Result<&[Value], Error> {
        if let Kind::List(items) = &self.kind {
            Ok(items)
        } else {
            Err(self.expected("a list, such as `[a, b]`"))
        }
    }

    pub(crate) fn table(&self) -> Result<&[Entry], Error> {
        let Kind::Table(entries) = &self.kind else {
            return Err(self.expected("a table, such as `{ NAME = value }`"));
        };
        Ok(entries)
    }

    /// What lies at `keys` in nested tables.
    pub(crate) fn get(&self, keys: &[&str]) -> Option<&Value> {
        let mut value = self;
        for key in keys {
            let entries = value.table().ok()?;
            value = &entries.iter().find(|entry| entry.key == *key)?.value;
        }
        Some(value)
    }

    /// The index of this string among `choices`.
    pub(crate) fn choice(&self, what: &str, choices: &[&str]) -> Result<usize, Error> {
        let text = self.text()?;
        let index = choices.iter().position(|choice| *choice == text);
        index.ok_or_else(|| Error::unknown(self.origin, what, text, choices))
    }

    /// What a macro with this value is defined as; `None` leaves it undefined.
    pub(crate) fn definition(&self) -> Result<Option<String>, Error> {
        match &self.kind {
            Kind::Bool(defined) => Ok(defined.then(|| "1".to_owned())),
            Kind::Number(text) | Kind::Text(text) if !text.contains(['\n', '\r']) => {
                Ok(Some(text.clone()))
            }
            _ => Err(self.expected("a string of one line, a number, `true` or `false`")),
        }
    }
}
