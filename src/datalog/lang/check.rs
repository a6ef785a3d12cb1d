//! From items to a program: types and relations are declared first, so their order does not matter.

use indexmap::IndexMap;

use super::ast::{Item, Name, Transfer};
use super::program::{Column, Directive, Kind, Literal, Located, Program, Relation, RelationId, Rule, Term};
use super::{Checked, clause, refuse, unsupported};
use crate::diagnostic::Diagnostic;

/// Checking ends after this many errors, since each may search all names for a suggestion.
const MAX_ERRORS: usize = 100;

pub fn check(files: &[Vec<Item>]) -> Result<Program, Vec<Located>> {
    let mut checker = Checker::default();
    for pass in [Checker::declare_type, Checker::check_type, Checker::declare_relation, Checker::define] {
        let items = files.iter().enumerate().flat_map(|(text, items)| items.iter().map(move |item| (text, item)));
        let errors: Vec<Located> = items
            .filter_map(|(text, item)| Some(Located { text, diagnostic: *pass(&mut checker, text, item).err()? }))
            .take(MAX_ERRORS)
            .collect();
        if !errors.is_empty() {
            return Err(errors);
        }
    }
    for relation in &mut checker.program.relations {
        relation.premises.sort_unstable();
        relation.premises.dedup();
    }
    Ok(checker.program)
}

/// The relation that `name` refers to.
pub fn resolve(program: &Program, name: Name) -> Checked<RelationId> {
    program.relation(name.text).ok_or_else(|| {
        let error = Diagnostic::error(name.span, format!("the relation `{}` is not declared", name.text));
        Box::new(error.suggesting(name.text, program.relations.iter().map(|relation| relation.name.as_str())))
    })
}

#[derive(Default)]
struct Checker<'a> {
    program: Program,
    /// For each type, the first that it is defined by.
    types: IndexMap<&'a str, Name<'a>>,
}

impl<'a> Checker<'a> {
    fn declare_type(&mut self, _: usize, item: &Item<'a>) -> Checked<()> {
        let Item::Type(name, bases) = item else { return Ok(()) };
        let is_built_in = matches!(name.text, "number" | "symbol" | "float" | "unsigned");
        if is_built_in || self.types.insert(name.text, bases[0]).is_some() {
            return refuse(name.span, format!("there is already a type `{}`", name.text));
        }
        Ok(())
    }

    fn check_type(&mut self, _: usize, item: &Item<'a>) -> Checked<()> {
        let Item::Type(name, bases) = item else { return Ok(()) };
        let kind = self.kind(bases[0])?;
        for &base in bases {
            if self.kind(base)? != kind {
                return refuse(base.span, format!("the type `{}` would hold both numbers and symbols", name.text));
            }
        }
        // Later lookups then take one step, however long the chain of aliases.
        self.types[name.text].text = kind.as_str();
        Ok(())
    }

    fn kind(&self, written: Name) -> Checked<Kind> {
        let mut name = written.text;
        for _ in 0..=self.types.len() {
            name = match (name, self.types.get(name)) {
                ("number", _) => return Ok(Kind::Number),
                ("symbol", _) => return Ok(Kind::Symbol),
                ("float" | "unsigned", _) => return unsupported(written.span, &format!("type `{name}`")),
                (_, Some(base)) => base.text,
                (_, None) => {
                    let error = Diagnostic::error(written.span, format!("the type `{name}` is not declared"));
                    return Err(error.suggesting(name, self.types.keys().copied().chain(["number", "symbol"])).into());
                }
            };
        }
        refuse(written.span, format!("the type `{}` is defined by itself", written.text))
    }

    fn declare_relation(&mut self, text: usize, item: &Item<'a>) -> Checked<()> {
        let Item::Relation { name, columns, doc } = item else { return Ok(()) };
        if let Some(first) = self.program.relation(name.text).map(|first| &self.program[first]) {
            let error = Diagnostic::error(name.span, format!("there is already a relation `{}`", name.text));
            return Err(Box::new(match first.text == text {
                true => error.with_related(first.span, "first declared here"),
                false => error.with_help("it is built in, or another rule file declares it: use another name"),
            }));
        }
        let column = |&(name, of): &(Name, Name)| {
            Ok(Column { name: name.text.to_owned(), kind: self.kind(of)?, type_name: of.text.to_owned() })
        };
        let columns = columns.iter().map(column).collect::<Checked<_>>()?;
        self.program.by_name.insert(name.text.to_owned(), RelationId(self.program.relations.len()));
        self.program.relations.push(Relation {
            name: name.text.to_owned(),
            columns,
            doc: doc.clone(),
            text,
            span: name.span,
            inputs: Vec::new(),
            outputs: Vec::new(),
            prints_size: false,
            premises: Vec::new(),
            is_read: false,
        });
        Ok(())
    }

    fn define(&mut self, text: usize, item: &Item<'a>) -> Checked<()> {
        match item {
            Item::Directive(transfer, name, parameters) => {
                let RelationId(index) = resolve(&self.program, *name)?;
                let relation = &mut self.program.relations[index];
                let directive = Directive { text, span: name.span, parameters: parameters.clone() };
                match transfer {
                    Transfer::Input => relation.inputs.push(directive),
                    Transfer::Output => relation.outputs.push(directive),
                    Transfer::PrintSize => relation.prints_size = true,
                }
            }
            Item::Clause { heads, bodies, doc, span } => {
                for (head, body) in itertools::iproduct!(heads, bodies) {
                    let (head, body, variables) = clause::check(&mut self.program, head, body)?;
                    self.add(Rule { head, body, variables, doc: doc.clone(), text, span: *span });
                }
            }
            Item::Type(..) | Item::Relation { .. } => {}
        }
        Ok(())
    }

    fn add(&mut self, rule: Rule) {
        let constant = |term: &Term| if let Term::Constant(word) = term { Some(*word) } else { None };
        if rule.body.is_empty()
            && let Some(row) = rule.head.terms.iter().map(constant).collect()
        {
            return self.program.facts.push((rule.head.relation, row));
        }
        for (atom, _) in rule.body.iter().flat_map(Literal::atoms) {
            self.program.relations[atom.relation.0].is_read = true;
            self.program.relations[rule.head.relation.0].premises.push(atom.relation);
        }
        self.program.rules.push(rule);
    }
}
