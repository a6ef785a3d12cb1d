//! Plans the built-in rule files, and writes each as an Ascent program.

#[allow(dead_code, reason = "the library uses the rest")]
#[path = "src/diagnostic.rs"]
mod diagnostic;
#[allow(dead_code, unused_imports, unfulfilled_lint_expectations, reason = "the library uses the rest")]
#[path = "src/datalog/lang/mod.rs"]
mod lang;

use itertools::Itertools;
use lang::plan::{Action, Pattern, Source, Step};
use lang::{Located, Program, RelationId, Term, Variable};

/// Each entry becomes `datalog::builtin::NAME`, one program made of the listed files.
const BUILTINS: &[(&str, &[&str])] = &[
    ("FLOW", &["rules/facts.dl", "rules/flow.dl"]), // The flow analysis.
    (
        "TINYSCRIPT",
        &[
            "rules/tinyscript/base.dl",
            "rules/tinyscript/live.dl",
            "rules/tinyscript/undefined.dl",
            "rules/tinyscript/tainted.dl",
        ],
    ),
    (
        "LINTS",
        &[
            "rules/facts.dl",
            "rules/extension/written.dl",
            "rules/extension/results.dl",
            "rules/extension/conclusions.dl",
            "rules/lints.dl",
        ],
    ),
    ("TINYSCRIPT_LINTS", &["rules/tinyscript/base.dl", "rules/tinyscript/unused.dl"]),
];

fn main() -> std::io::Result<()> {
    let mut code = String::new();
    for (name, paths) in BUILTINS {
        paths.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
        let texts: Vec<String> = paths.iter().map(std::fs::read_to_string).try_collect()?;
        match Program::compile(&texts.iter().map(String::as_str).collect_vec()) {
            Ok(program) => code += &builtin(name, paths, &texts, &program),
            Err(errors) => errors.into_iter().for_each(|Located { text, diagnostic }| {
                let line = texts[text][..diagnostic.span.start as usize].matches('\n').count() + 1;
                println!("cargo::error={}:{line}: {}", paths[text], diagnostic.message);
            }),
        }
    }
    let folder = std::env::var_os("OUT_DIR").expect("cargo names a folder for the output");
    std::fs::write(std::path::Path::new(&folder).join("builtin.rs"), code)
}

fn builtin(name: &str, paths: &[&str], texts: &[String], program: &Program) -> String {
    let results = (0..program.relations().len()).filter(|&table| program[RelationId(table)].is_result());
    let mut items = Vec::new();
    for (index, table) in program.plan.tables.iter().enumerate() {
        let rows = program.relations().get(index).map(|_| format!(" = store::Feed::new(&mut tables[{index}])"));
        items.push(format!("relation t{index}({}){};", vec!["u32"; table.arity].join(", "), rows.unwrap_or_default()));
        items.extend(table.steps.iter().map(|(step, rule)| ascent_rule(index, step, *rule)));
    }
    format!(
        "/// The rules of `{paths}`.
        pub static {name}: Builtin = Builtin::new(&{texts:?}, |tables, evaluator| {{
            let solved = ascent::ascent_run! {{\n#![ds(store)]\n{items}\n}};
            {results}
        }});\n",
        paths = paths.join("`, `"),
        items = items.join("\n"),
        results =
            results.map(|table| format!("tables[{table}] = solved.__t{table}_ind_common.into_rows();")).join("\n"),
    )
}

/// A join must be two plain atoms at the start of its body: `store` relies on Ascent reordering those.
fn ascent_rule(table: usize, step: &Step, rule: usize) -> String {
    let atom = |pattern: &Pattern, is_named: &dyn Fn(Variable) -> bool| {
        let column = |&variable: &Variable| if is_named(variable) { format!("v{variable}") } else { "_".to_owned() };
        format!("t{}({})", pattern.table, pattern.variables.iter().map(column).join(", "))
    };
    let whole = |pattern: &Pattern| atom(pattern, &|_| true);
    let mut body = vec![match &step.source {
        Source::Once => "if true".to_owned(),
        Source::Scan(only) => whole(only),
        Source::Join(left, right) => format!("{}, {}", whole(left), whole(right)),
        Source::Without(left, right) => format!("{}, !{}", whole(left), whole(right)),
        Source::Group { keys, rows, aggregator, value, result } => {
            let rows = atom(rows, &|variable| variable == *value || keys.variables.contains(&variable));
            let combine = format!("{{ |values| combine(Aggregator::{aggregator:?}, values) }}");
            format!("{}, agg total = ({combine})(v{value}) in {rows}, let v{result} = &total", whole(keys))
        }
    }];
    for action in &step.actions {
        match action {
            Action::Bind(variable, value) => {
                let value = operand(value, rule, &mut body);
                body.push(format!("let v{variable} = &{{ {value} }}"));
            }
            Action::Test(test) => {
                let test = operand(test, rule, &mut body);
                body.push(format!("if {test} != 0"));
            }
        }
    }
    let head = step.head.iter().map(|term| operand(term, rule, &mut body)).join(", ");
    format!("t{table}({head}) <-- {};", body.join(", "))
}

/// An expression for the value of `term`. What it takes to compute it is added to `body`.
fn operand(term: &Term, rule: usize, body: &mut Vec<String>) -> String {
    match term {
        Term::Variable(variable) => format!("*v{variable}"),
        Term::Constant(word) => format!("{word}u32"),
        Term::Apply(function, operands) => {
            let operands = operands.iter().map(|term| operand(term, rule, body)).join(", ");
            let name = format!("w{}", body.len());
            body.push(format!(
                "if let Some({name}) = evaluator.apply(Function::{function:?}, &[{operands}], {rule}, 1)"
            ));
            name
        }
    }
}
