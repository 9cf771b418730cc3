//! What the work tree holds when it is migrated.

use std::collections::BTreeMap;

use base::error::Result;
use format::older::Filed;
use format::{Content, Mode, Paths, RepoPath, SHADOW_SUFFIX, Unit};
use gate::migration::filed_in;
use gate::{Layout, Overlay, Snapshot};

use super::standing::Standing;
use crate::draft::Texts;

/// The work tree, as the policy that was signed last divides it.
pub struct Present {
    pub layout: Layout,
    pub policy: Content,
    /// Every other unit, without its shadows.
    pub texts: Texts,
    /// The shadows that lie beside guarded files, where clients can read them.
    pub shadow_files: Paths,
    /// The older proposals that have a state.
    pub filed: Vec<Filed>,
}

impl Present {
    pub fn under(standing: &Standing) -> Result<Self> {
        let project = standing.project;
        let layout = Layout::of(&standing.policy.settings, &project.live()?)?;
        let mut live = Overlay::new(project.live_under(&layout)?, BTreeMap::new());
        let shadows = live.find(&|path, mode| is_shadow(&layout, path, mode))?;
        shadows.keys().for_each(|path| live.remove(path));
        let mut texts = Texts::new();
        for (unit, found) in gate::units_in(&live, &layout, None)? {
            texts.insert(unit, live.content(&found.entries)?);
        }
        drop(live);
        Ok(Self {
            policy: texts.remove(&Unit::Policy).unwrap_or_default(),
            shadow_files: shadows.into_keys().collect(),
            filed: filed_in(&project.live()?)?,
            layout,
            texts,
        })
    }
}

fn is_shadow(layout: &Layout, path: &RepoPath, mode: Mode) -> bool {
    let live = path.strip_suffix(SHADOW_SUFFIX).map(RepoPath::new);
    let class = live.map(|live| layout.classify(live, mode));
    mode.is_regular() && class.is_some_and(|class| class.needs_approval_if_tracked())
}
