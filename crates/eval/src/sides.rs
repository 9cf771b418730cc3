//! The two sides of a comparison.

use base::error::Result;
use serde::Serialize;

/// Something of the live skill and, where a proposal is measured, the same of its shadow.
#[derive(Serialize)]
pub struct Sides<T> {
    pub live: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadow: Option<T>,
}

impl<T> Sides<T> {
    /// The side in question: the shadow, or a live skill that is measured alone.
    pub fn subject(&self) -> &T {
        self.shadow.as_ref().unwrap_or(&self.live)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.live).chain(&self.shadow)
    }

    pub fn map<'a, U>(&'a self, of: impl Fn(&'a T) -> U) -> Sides<U> {
        Sides {
            live: of(&self.live),
            shadow: self.shadow.as_ref().map(of),
        }
    }

    pub(crate) fn try_map<U>(&self, of: impl Fn(&T) -> Result<U>) -> Result<Sides<U>> {
        Ok(Sides {
            live: of(&self.live)?,
            shadow: self.shadow.as_ref().map(of).transpose()?,
        })
    }
}

impl<T: IntoIterator> Sides<T> {
    /// Sets each item of the live list beside the shadow's item in the same place.
    pub(crate) fn pair_up(self) -> impl Iterator<Item = Sides<T::Item>> {
        let mut shadows = self.shadow.into_iter().flatten();
        self.live.into_iter().map(move |live| Sides {
            live,
            shadow: shadows.next(),
        })
    }
}
