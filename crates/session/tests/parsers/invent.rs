//! Makes up a value of any type that can be deserialised. So the fuzz driver asks a new query as soon as
//! the protocol has it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use serde::de::value::SeqDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::{Error, Value};

const LONGEST_LIST: usize = 3;

/// Values that mean something in the open file, which chance would not find.
pub struct Inventor {
    random: RefCell<fastrand::Rng>,
    /// By the name of a field or a type. The rest of the numbers are under `u32`, and of the texts under `str`.
    hints: HashMap<&'static str, Vec<Value>>,
    /// The variant that the outermost enum is to take.
    variant: Cell<Option<usize>>,
    variants: Cell<&'static [&'static str]>,
}

impl Inventor {
    pub fn new(seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed).into();
        Self { random, hints: HashMap::new(), variant: Cell::new(None), variants: Cell::new(&[]) }
    }

    pub fn hint(&mut self, name: &'static str, values: impl IntoIterator<Item = impl Serialize>) {
        let values = values.into_iter().map(|value| serde_json::to_value(value).unwrap());
        self.hints.entry(name).or_default().extend(values);
    }

    /// The names of an enum's variants.
    pub fn variants<T: DeserializeOwned>(&self) -> &'static [&'static str] {
        self.variant::<T>(0);
        self.variants.get()
    }

    /// `None` if the type refused what was made up.
    pub fn variant<T: DeserializeOwned>(&self, number: usize) -> Option<T> {
        self.variant.set(Some(number));
        T::deserialize(Field { inventor: self, name: "" }).ok()
    }

    pub fn below(&self, end: usize) -> usize {
        self.random.borrow_mut().usize(..end)
    }

    fn pick(&self, name: &str) -> Option<Value> {
        self.random.borrow_mut().choice(self.hints.get(name)?).cloned()
    }
}

/// A place for a value, and the name of the field that it lies in.
#[derive(Clone, Copy)]
struct Field<'a> {
    inventor: &'a Inventor,
    name: &'static str,
}

impl<'de> Field<'_> {
    fn hinted(self, kind: &str) -> Value {
        self.inventor.pick(self.name).or_else(|| self.inventor.pick(kind)).unwrap_or_default()
    }

    fn list<V: Visitor<'de>>(self, names: &[&'static str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(names.iter().map(|&name| Self { name, ..self })))
    }
}

macro_rules! from_hints {
    ($kind:literal: $($method:ident)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.hinted($kind).$method(visitor)
        })*
    };
}

impl<'de> Deserializer<'de> for Field<'_> {
    type Error = Error;

    from_hints!("u32": deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f32
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f64);
    from_hints!("str": deserialize_any deserialize_char deserialize_str deserialize_string deserialize_bytes
        deserialize_byte_buf deserialize_map deserialize_identifier deserialize_ignored_any);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.inventor.below(2) == 1)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.inventor.below(4) == 0 { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.inventor.pick(name) {
            Some(value) => value.deserialize_newtype_struct(name, visitor),
            None => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(self.inventor.below(LONGEST_LIST), visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.list(&vec![self.name; length], visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.inventor.pick(name) {
            Some(value) => value.deserialize_struct(name, fields, visitor),
            None => self.list(fields, visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let wanted = self.inventor.variant.take();
        if wanted.is_some() {
            self.inventor.variants.set(variants);
        }
        let name = variants[wanted.unwrap_or_else(|| self.inventor.below(variants.len()))];
        visitor.visit_enum(Self { name, ..self })
    }
}

impl<'de> de::EnumAccess<'de> for Field<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(Value::from(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Field<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.list(fields, visitor)
    }
}

impl IntoDeserializer<'_, Error> for Field<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
