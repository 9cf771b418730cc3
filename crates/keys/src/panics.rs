//! Keeping the libraries' panics in.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Turns a panic in the library into `None`. A hook fails open on a panic, so no input may cause one.
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
