//! What an analysis assumes, and how much it does.

use crate::system::{Binder, Core, FreeNames, VarId};

/// The default takes free names to be open, and runs every pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// What free names are.
    pub free: FreeNames,
    /// The passes that refine flow.
    pub passes: Passes,
    /// Restrictions whose names the intruder knows as soon as they are made, in order.
    pub known: Vec<VarId>,
}

/// The passes that run after flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Passes {
    /// Between which instances names travel.
    pub markers: bool,
    /// How many threads each agent has.
    pub counting: bool,
}

impl Default for Passes {
    fn default() -> Self {
        Self { markers: true, counting: true }
    }
}

impl Passes {
    /// Whether anything runs after flow. If not, the default lints do not run either.
    pub fn refine_flow(self) -> bool {
        self.markers || self.counting
    }
}

impl Options {
    /// Whether the intruder is told every name of this restriction.
    pub fn is_known(&self, name: VarId) -> bool {
        self.free.has_intruder() && self.known.binary_search(&name).is_ok()
    }

    /// Whether the intruder can know a name of `name` only by receiving it.
    pub fn may_be_secret(&self, core: &Core, name: VarId) -> bool {
        matches!(core.binders[name], Binder::Restriction(_)) && !self.is_known(name)
    }
}
