//! A matrix of macro values, less its exclusions.

use crate::Error;
use crate::settings::macro_name;
use crate::value::{Entry, Kind, Value};

/// The most combinations in one declaration, before exclusions.
const MAX_COMBINATIONS: usize = 16_384;

/// One macro and the values that it takes.
pub(crate) struct Axis {
    pub name: String,
    /// Each definition; `None` leaves the macro undefined.
    pub values: Vec<Option<String>>,
    /// Whether the values are just `false` and `true`, in either order.
    pub is_switch: bool,
}

/// With no axes, a matrix has one variant.
pub(crate) struct Matrix {
    pub axes: Vec<Axis>,
    /// For each combination that is not excluded, an index into each axis. The last axis counts
    /// fastest.
    pub variants: Vec<Vec<usize>>,
}

impl Axis {
    fn new(entry: &Entry) -> Result<Axis, Error> {
        let name = macro_name(entry)?.to_owned();
        let list = entry.value.list()?;
        if !(1..=MAX_COMBINATIONS).contains(&list.len()) {
            return Err(entry
                .value
                .expected(&format!("from 1 to {MAX_COMBINATIONS} values for `{name}`")));
        }
        let mut values = Vec::new();
        for value in list {
            let definition = value.definition()?;
            if values.contains(&definition) {
                return Err(Error::new(
                    value.origin,
                    format!("`{name}` lists one value twice"),
                ));
            }
            values.push(definition);
        }
        let is_switch =
            list.len() == 2 && list.iter().all(|value| matches!(value.kind, Kind::Bool(_)));
        Ok(Axis {
            name,
            values,
            is_switch,
        })
    }

    /// The index of `value` among its own.
    fn choice(&self, value: &Value) -> Result<usize, Error> {
        let wanted = value.definition()?;
        let mut known = Vec::new();
        for choice in 0..self.values.len() {
            if self.values[choice] == wanted {
                return Ok(choice);
            }
            known.push(self.spelling(choice));
        }
        let what = format!("value of `{}`,", self.name);
        let wanted = wanted.as_deref().unwrap_or("false");
        Err(Error::unknown(value.origin, &what, wanted, &known))
    }

    /// A value as the user would write it.
    pub fn spelling(&self, choice: usize) -> &str {
        match &self.values[choice] {
            None => "false",
            Some(_) if self.is_switch => "true",
            Some(text) => text,
        }
    }
}

impl Matrix {
    /// From a declaration's `variants` and `exclude` options.
    pub fn new(variants: &[&Entry], exclusions: &[&Entry]) -> Result<Matrix, Error> {
        let mut matrix = Matrix {
            axes: Vec::new(),
            variants: vec![Vec::new()],
        };
        for option in variants {
            for entry in option.value.table()? {
                matrix.add_axis(entry)?;
            }
        }
        for option in exclusions {
            for rule in option.value.list()? {
                let mut tests = Vec::new();
                for entry in rule.table()? {
                    tests.push(matrix.find(entry)?);
                }
                matrix
                    .variants
                    .retain(|variant| !tests.iter().all(|&(axis, choice)| variant[axis] == choice));
                if matrix.variants.is_empty() {
                    return Err(Error::new(rule.origin, "this excludes the last variant"));
                }
            }
        }
        Ok(matrix)
    }

    fn add_axis(&mut self, entry: &Entry) -> Result<(), Error> {
        let axis = Axis::new(entry)?;
        if self.axes.iter().any(|known| known.name == axis.name) {
            return Err(Error::new(
                entry.origin,
                format!("the variants list `{}` twice", axis.name),
            ));
        }
        if self.variants.len() * axis.values.len() > MAX_COMBINATIONS {
            let message =
                format!("the variants are over the limit of {MAX_COMBINATIONS} combinations");
            return Err(Error::new(entry.origin, message));
        }
        let mut longer = Vec::new();
        for variant in &self.variants {
            for choice in 0..axis.values.len() {
                let mut variant = variant.clone();
                variant.push(choice);
                longer.push(variant);
            }
        }
        self.variants = longer;
        self.axes.push(axis);
        Ok(())
    }

    /// The axis and the choice on it that one entry of an exclusion names.
    fn find(&self, entry: &Entry) -> Result<(usize, usize), Error> {
        let mut names = Vec::new();
        for (index, axis) in self.axes.iter().enumerate() {
            if axis.name == entry.key {
                return Ok((index, axis.choice(&entry.value)?));
            }
            names.push(axis.name.as_str());
        }
        Err(Error::unknown(
            entry.origin,
            "variant macro",
            &entry.key,
            &names,
        ))
    }

    /// A variant as `A = 1, B = true`.
    pub fn describe(&self, variant: usize) -> String {
        let mut settings = Vec::new();
        for (index, axis) in self.axes.iter().enumerate() {
            let value = axis.spelling(self.variants[variant][index]);
            settings.push(format!("{} = {value}", axis.name));
        }
        settings.join(", ")
    }
}
