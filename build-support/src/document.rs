//! A TOML file as a [`Value`], whose origins are byte offsets.
//!
//! `toml_parser`, which Cargo uses too, checks the syntax and decodes strings and numbers. The `toml`
//! crate above it would build tables that are only converted to ours, at half a second of every
//! user's first build.

use toml_parser::decoder::ScalarKind;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};
use toml_parser::{ParseError, Raw, Source};

use crate::Error;
use crate::value::{Entry, Kind, Origin, Value};

/// As in Cargo.
const MAX_DEPTH: u32 = 80;

/// The table at the top of `text`. The entries of each table are in the order of their keys.
pub(crate) fn parse(text: &str) -> Result<Value, Error> {
    let source = Source::new(text);
    let mut events: Vec<Event> = Vec::new();
    let mut fault = None;
    let mut guard = RecursionGuard::new(&mut events, MAX_DEPTH);
    parse_document(&source.lex().into_vec(), &mut guard, &mut fault);
    check(fault)?;

    let mut input = Input {
        source,
        events: &events,
    };
    let mut document = table(None);
    let mut header = Vec::new();
    while let Some(event) = input.next() {
        match event.kind() {
            EventKind::SimpleKey => {
                let section = descend(&mut document, &header)?;
                input.pair(event, section)?;
            }
            EventKind::StdTableOpen => {
                header = input.keys(event)?;
                descend(&mut document, &header)?;
            }
            EventKind::ArrayTableOpen => {
                header = input.keys(event)?;
                let place = place(&mut document, &header, Kind::List(Vec::new()))?;
                let Kind::List(tables) = &mut place.kind else {
                    return Err(repeated(&header));
                };
                tables.push(table(origin(event)));
            }
            _ => {}
        }
    }
    Ok(document)
}

/// One part of a dotted key.
struct Key {
    name: String,
    origin: Origin,
}

/// What is left of a document whose syntax is sound.
struct Input<'a> {
    source: Source<'a>,
    events: &'a [Event],
}

impl<'a> Input<'a> {
    /// The next event, but for spaces and commas.
    fn next(&mut self) -> Option<Event> {
        use EventKind::{Comment, KeySep, Newline, ValueSep, Whitespace};
        loop {
            let event = *self.events.split_off_first()?;
            if !matches!(
                event.kind(),
                Comment | KeySep | Newline | ValueSep | Whitespace
            ) {
                return Some(event);
            }
        }
    }

    fn raw(&self, event: Event) -> Raw<'a> {
        self.source.get(event).expect("it is of this source")
    }

    /// The key that starts at `first`, or in a header after it. This reads the `=` or `]` too.
    fn keys(&mut self, first: Event) -> Result<Vec<Key>, Error> {
        let mut keys = Vec::new();
        let mut next = match first.kind() {
            EventKind::SimpleKey => Some(first),
            _ => self.next(),
        };
        while let Some(event) = next
            && event.kind() == EventKind::SimpleKey
        {
            let mut name = String::new();
            let mut fault = None;
            self.raw(event).decode_key(&mut name, &mut fault);
            check(fault)?;
            let origin = origin(event);
            keys.push(Key { name, origin });
            next = self.next();
        }
        Ok(keys)
    }

    /// Adds to `section` the `key = value` that starts at `first`.
    fn pair(&mut self, first: Event, section: &mut Value) -> Result<(), Error> {
        let keys = self.keys(first)?;
        let Some(start) = self.next() else {
            return Err(Error::new(origin(first), "expected a value"));
        };
        let value = self.value(start)?;
        let place = place(section, &keys, Kind::Bool(false))?;
        if place.origin != keys[keys.len() - 1].origin {
            return Err(repeated(&keys));
        }
        *place = value;
        Ok(())
    }

    fn value(&mut self, first: Event) -> Result<Value, Error> {
        let mut value = table(origin(first));
        match first.kind() {
            EventKind::InlineTableOpen => {
                while let Some(event) = self.next()
                    && event.kind() != EventKind::InlineTableClose
                {
                    self.pair(event, &mut value)?;
                }
            }
            EventKind::ArrayOpen => {
                let mut items = Vec::new();
                while let Some(event) = self.next()
                    && event.kind() != EventKind::ArrayClose
                {
                    items.push(self.value(event)?);
                }
                value.kind = Kind::List(items);
            }
            _ => value.kind = scalar(self.raw(first))?,
        }
        Ok(value)
    }
}

fn scalar(raw: Raw<'_>) -> Result<Kind, Error> {
    let mut text = String::new();
    let mut fault = None;
    let kind = raw.decode_scalar(&mut text, &mut fault);
    check(fault)?;
    Ok(match kind {
        ScalarKind::Boolean(value) => Kind::Bool(value),
        ScalarKind::String | ScalarKind::DateTime => Kind::Text(text),
        ScalarKind::Float => Kind::Number(text),
        ScalarKind::Integer(radix) => match i128::from_str_radix(&text, radix.value()) {
            Ok(number) => Kind::Number(format!("{number}")),
            Err(_) => Kind::Number(text),
        },
    })
}

/// The table that `keys` lead to, which is made if need be. An array of tables stands for its last.
fn descend<'v>(mut value: &'v mut Value, keys: &[Key]) -> Result<&'v mut Value, Error> {
    for (index, key) in keys.iter().enumerate() {
        value = match entry(value, key, Kind::Table(Vec::new())) {
            Value {
                kind: Kind::List(items),
                ..
            } => items.last_mut(),
            other => Some(other),
        }
        .filter(|found| matches!(found.kind, Kind::Table(_)))
        .ok_or_else(|| repeated(&keys[..=index]))?;
    }
    Ok(value)
}

/// The value at `keys`. If there is none it becomes `fresh`, with the origin of the last key.
fn place<'v>(from: &'v mut Value, keys: &[Key], fresh: Kind) -> Result<&'v mut Value, Error> {
    let (last, outer) = keys.split_last().expect("the syntax is sound");
    Ok(entry(descend(from, outer)?, last, fresh))
}

/// The same for one key.
fn entry<'v>(table: &'v mut Value, key: &Key, fresh: Kind) -> &'v mut Value {
    let Kind::Table(entries) = &mut table.kind else {
        unreachable!("only tables are descended into");
    };
    let index = entries.partition_point(|it| it.key < key.name);
    if entries.get(index).is_none_or(|it| it.key != key.name) {
        let origin = key.origin;
        let value = Value {
            kind: fresh,
            origin,
        };
        let key = key.name.clone();
        entries.insert(index, Entry { key, origin, value });
    }
    &mut entries[index].value
}

fn table(origin: Origin) -> Value {
    let kind = Kind::Table(Vec::new());
    Value { kind, origin }
}

fn origin(event: Event) -> Origin {
    Some(event.span().start())
}

fn repeated(keys: &[Key]) -> Error {
    let Key { name, origin } = &keys[keys.len() - 1];
    Error::new(*origin, format!("`{name}` is given twice"))
}

fn check(fault: Option<ParseError>) -> Result<(), Error> {
    let Some(fault) = fault else {
        return Ok(());
    };
    let place = fault.unexpected().or(fault.context());
    Err(Error::new(place.map(|it| it.start()), fault.description()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(value: &Value) -> String {
        match &value.kind {
            Kind::Bool(value) => value.to_string(),
            Kind::Number(text) => text.clone(),
            Kind::Text(text) => format!("'{text}'"),
            Kind::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(shown)).join(" ")),
            Kind::Table(entries) => {
                let pair = |it: &Entry| format!("{}={}", it.key, shown(&it.value));
                format!("{{{}}}", Vec::from_iter(entries.iter().map(pair)).join(" "))
            }
        }
    }

    #[test]
    fn every_way_to_write_a_table_gives_one() {
        let text = "\u{feff}z = 0x1_0 # note\r\n\"a b\".c = [1.5, { d.e = true, }, [],\n]\n\
                    [x.y]\nn = -3\n[x]\ns = \"\\u00e9\"\n[[list]]\n[list.inner]\nk = '''1'''\n[[list]]\nk = 2";
        assert_eq!(
            shown(&parse(text).unwrap()),
            "{a b={c=[1.5 {d={e=true}} []]} list=[{inner={k='1'}} {k=2}] x={s='é' y={n=-3}} z=16}"
        );
    }

    #[test]
    fn a_mistake_has_its_place() {
        let deep = format!("a = {}", "[".repeat(100_000));
        for (text, offset) in [
            ("a = 1\na = 2", 6),
            ("a = 1\n[a.b]", 7),
            ("[a]\n[[a]]", 6),
            ("a = []\na.b = 1", 7),
            ("a = \"\\q\"", 6),
            ("a = ", 4),
            ("[]", 1),
            (&deep, 84),
        ] {
            assert_eq!(
                parse(text).unwrap_err().origin(),
                Some(offset),
                "{text:.20}"
            );
        }
    }
}
