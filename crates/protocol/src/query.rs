//! Ties each request to the type of its answer, and to the code that answers it.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Request;

/// A request, tied to the type of its answer.
pub trait Query: Into<Request> + Clone + PartialEq + 'static {
    /// What the worker sends back, unless it refuses.
    type Answer: DeserializeOwned + Serialize + PartialEq + 'static;
}

/// The worker's end of one kind of query.
pub trait Answers<Q: Query> {
    fn answer(&self, query: Q) -> Result<Q::Answer, Refusal>;
}

/// Why there is no answer, as a message for the user.
#[derive(Debug, Serialize, Deserialize)]
pub struct Refusal(pub String);

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// The user's choices, by name. They are part of the page's address, and come with every request.
pub type Settings = BTreeMap<String, String>;

/// Some consecutive rows of a long list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window<T> {
    /// The length of the whole list.
    pub total: u32,
    /// The index of the first of `rows`.
    pub start: u32,
    pub rows: Vec<T>,
}

impl<T> Window<T> {
    pub fn empty() -> Self {
        Self { total: 0, start: 0, rows: Vec::new() }
    }

    /// As many of the `wanted` rows as a list of `total` has.
    pub fn of(total: usize, wanted: std::ops::Range<u32>, row: impl FnMut(usize) -> T) -> Self {
        let end = total.min(wanted.end as usize);
        let start = end.min(wanted.start as usize);
        Self { total: total as u32, start: start as u32, rows: (start..end).map(row).collect() }
    }
}

macro_rules! queries {
    ($($query:ident -> $answer:ty,)*) => {
        /// Any query.
        #[derive(serde::Serialize, serde::Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "there is only ever one")]
        pub enum Request {
            $($query($query),)*
        }

        /// The answer to any query. It is sent bare, since the page knows what it asked.
        #[derive(serde::Serialize)]
        #[serde(untagged)]
        #[allow(clippy::large_enum_variant, reason = "there is only ever one")]
        pub enum Answer {
            $($query($answer),)*
        }

        impl Request {
            /// Hands the query to the code that answers its kind.
            pub fn put_to<S>(self, server: &S) -> Result<Answer, Refusal>
            where
                S: $(Answers<$query> +)*,
            {
                match self {
                    $(Self::$query(query) => server.answer(query).map(Answer::$query),)*
                }
            }
        }

        $(
            impl Query for $query {
                type Answer = $answer;
            }

            impl From<$query> for Request {
                fn from(query: $query) -> Self {
                    Self::$query(query)
                }
            }
        )*
    };
}

pub(super) use queries;
