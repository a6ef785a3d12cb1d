//! How much a counter net remembers of names.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::system::{AgentId, Binder, Core, ForkId, FreeNames, Guard, VarId};

/// Which names a net keeps track of. The default forgets them all.
#[derive(Clone, Debug, Default)]
pub(super) struct View {
    pub focus: Option<Focus>,
    pub apart: Apart,
    /// Whether only what touches the focus is counted, and all else is taken to be there without end.
    /// Nothing is told apart then.
    pub local: bool,
}

/// One instance, picked once and arbitrarily. What holds for it holds for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Focus {
    /// The names that one instance of this resource makes.
    Instance(AgentId),
    /// One name of the intruder's.
    Intruder,
}

/// The restrictions and free names that a parameter is known to hold or not to hold.
#[derive(Clone, Debug, Default)]
pub(super) enum Apart {
    #[default]
    None,
    /// These, in order.
    Listed(Rc<[VarId]>),
    All,
}

/// What a view knows of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Held {
    /// It is neither in focus nor told apart.
    Other,
    /// This binder made it, and it has nothing to do with the focus.
    Made(VarId),
    /// It is the name in focus that this binder made.
    Focused(VarId),
    /// This restriction made it, in an instance that started within the focus or with one of its names.
    ///
    /// This keeps the private channels of those who work for the focus from all the others.
    Related(VarId),
}

/// Where a thread waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Site {
    Agent(AgentId),
    Fork(ForkId),
}

/// What a view knows of the variables of a thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Scope {
    /// Whether the thread runs within the instance in focus, and so holds its names in their own variables.
    pub inside: bool,
    /// The variables that are still needed and hold something else than they would by default, outermost first.
    pub variables: SmallVec<[(VarId, Held); 2]>,
}

impl Scope {
    /// Whether the thread runs within the instance in focus, or holds one of its names.
    pub fn touches_focus(&self) -> bool {
        self.inside || self.variables.iter().any(|(_, held)| matches!(held, Held::Focused(_)))
    }
}

impl Focus {
    /// The focus that takes in the names of `name`, if there can be several.
    pub fn on(core: &Core, name: VarId) -> Option<Self> {
        if name == VarId::INTRUDER { Some(Focus::Intruder) } else { core.resource_making(name).map(Focus::Instance) }
    }
}

impl View {
    /// Whether one of the names of `name` is in focus.
    pub fn focuses(&self, core: &Core, name: VarId) -> bool {
        self.focus.is_some() && self.focus == Focus::on(core, name)
    }

    pub fn tells_apart(&self, name: VarId) -> bool {
        match &self.apart {
            Apart::None => false,
            Apart::Listed(names) => names.binary_search(&name).is_ok(),
            Apart::All => true,
        }
    }

    pub fn value(&self, core: &Core, scope: &Scope, var: VarId) -> Held {
        match scope.variables.iter().find(|held| held.0 == var) {
            Some(&(_, held)) => held,
            None if matches!(core.binders[var], Binder::Parameter(_)) => Held::Other,
            None if scope.inside && self.focuses(core, var) => Held::Focused(var),
            None => Held::Made(var),
        }
    }

    /// What a parameter remembers of `held`.
    pub fn received(&self, held: Held) -> Held {
        match held {
            Held::Made(name) if !self.tells_apart(name) => Held::Other,
            _ => held,
        }
    }

    /// Whether `held` may be a name of `name`.
    pub fn may_be(&self, held: Held, name: VarId) -> bool {
        match held {
            Held::Other => !self.tells_apart(name),
            Held::Made(own) | Held::Focused(own) | Held::Related(own) => own == name,
        }
    }

    pub fn may_pass(&self, core: &Core, free: FreeNames, scope: &Scope, guard: Guard) -> bool {
        let may_alias = |name: VarId| free == FreeNames::Open && core.binders[name] == Binder::Free;
        let (may_equal, may_differ) = match (self.value(core, scope, guard.left), self.value(core, scope, guard.right))
        {
            _ if guard.left == guard.right => (true, false),
            (Held::Focused(a), Held::Focused(b)) => (a == b, a != b),
            (Held::Related(a), Held::Related(b)) => (a == b, true),
            (Held::Focused(_) | Held::Related(_), _) | (_, Held::Focused(_) | Held::Related(_)) => (false, true),
            (Held::Made(a), Held::Made(b)) if a == b => (true, Focus::on(core, a).is_some()),
            (Held::Made(a), Held::Made(b)) => (may_alias(a) && may_alias(b), true),
            (Held::Made(name), Held::Other) | (Held::Other, Held::Made(name)) => {
                (!self.tells_apart(name) || may_alias(name), true)
            }
            (Held::Other, Held::Other) => (true, true),
        };
        if guard.equal { may_equal } else { may_differ }
    }
}
