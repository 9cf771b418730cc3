//! The reasons for which a measurement is no pass.

use base::text::count;

use crate::settings::Settings;

/// One reason. Where it holds a single text, that names the cases, as in "demo's 3 tasks".
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// A lost call on the live side counts too, since it could hide a fall.
    #[error("{} got no answer ({why})", count(*calls, "call"))]
    LostCalls { calls: usize, why: String },
    #[error("{} fails, with no usable live answer to compare", .0.join(", "))]
    Incomparable(Vec<String>),
    #[error("{} regressed", .0.join(", "))]
    Regressed(Vec<String>),
    #[error("{} fell in every repetition", .0.join(", "))]
    Fell(Vec<String>),
    #[error("its health is CRITICAL")]
    Critical,
    #[error("the shadow is worse on {0}")]
    Worse(String),
    #[error("it lost half or more on {0}, too much to pass on so few")]
    Collapsed(String),
    #[error("it no longer loads for half or more of the queries that loaded it, of {0}")]
    StoppedLoading(String),
    #[error("nothing passes on {0}, so no fall could show")]
    Blind(String),
    #[error("it is below the floor of {0}")]
    BelowFloor(f64),
    #[error("{} failed under --strict", count(*failed, noun))]
    Strict { failed: usize, noun: &'static str },
    #[error("the judge disagrees")]
    JudgeDisagrees,
}

impl Fault {
    /// Whether it says that the shadow does worse than the live skill.
    pub fn is_harm(&self) -> bool {
        matches!(
            self,
            Self::Regressed(_)
                | Self::Fell(_)
                | Self::Worse(_)
                | Self::Collapsed(_)
                | Self::StoppedLoading(_)
        )
    }
}

/// Where the version in question falls short of what the user asks, beyond being no worse.
pub fn below_bar(
    settings: &Settings,
    score: Option<f64>,
    failed: usize,
    noun: &'static str,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    if let Some((score, floor)) = score.zip(settings.floor)
        && score < floor
    {
        faults.push(Fault::BelowFloor(floor));
    }
    if settings.strict && failed > 0 {
        faults.push(Fault::Strict { failed, noun });
    }
    faults
}
