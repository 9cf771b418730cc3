//! The doors by which text reaches the model. Where none can stop it, `notices` warns.

pub mod by_name;
pub mod by_path;
pub mod notices;
mod plugins;
pub mod prompt;
pub mod reload;
mod standing;
