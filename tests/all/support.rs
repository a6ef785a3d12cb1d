//! What the tests share: parsing, running the binary, and random systems.

use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use pidl::{Source, System};

pub fn system(text: &str) -> System {
    System::parse(Source::new("test.pi", text), None).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))
}

pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn example(name: &str) -> System {
    system(&std::fs::read_to_string(project_path(&format!("examples/{name}.pi"))).unwrap())
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

/// A scratch folder in which the binary runs.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pidl"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn pidl(&self, arguments: &[&str]) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

/// The text of a small, lively system that uses every construct. About half of them have free names.
pub fn random_system(seed: u64) -> String {
    let mut writer = RandomSystem { rng: Rng::with_seed(seed), agents_left: 6 + (seed % 15) as i32, binders: 0 };
    let channels: Vec<String> = (0..writer.rng.usize(2..5)).map(|k| format!("c{k}")).collect();
    let free = if writer.rng.bool() { writer.rng.usize(1..channels.len()) } else { 0 };
    let mut parts = Vec::new();
    while writer.agents_left > 0 {
        let kind = writer.rng.choice(['*', '*', '!', '!', '!', '?']).unwrap();
        parts.push(writer.agent(&channels, 0, kind));
    }
    let mut text = format!("(# {})(\n  {}\n)\n", channels[free..].join(", "), parts.join("\n| "));
    if text.contains("D[") {
        writer.agents_left = 4;
        text += &format!("def D[p, q] = {};\n", writer.process(&["p".into(), "q".into()], 1));
    }
    text
}

struct RandomSystem {
    rng: Rng,
    agents_left: i32,
    binders: u32,
}

impl RandomSystem {
    fn process(&mut self, scope: &[String], depth: u32) -> String {
        if self.agents_left <= 0 || depth > 5 {
            return "0".into();
        }
        let (a, b) = (self.pick(scope), self.pick(scope));
        let sign = if self.rng.bool() { "=" } else { "!=" };
        match self.rng.u32(..100) {
            0..16 => {
                let name = self.binder("n");
                format!("(# {name}){}", self.process(&[scope, std::slice::from_ref(&name)].concat(), depth))
            }
            roll @ 16..42 => {
                let parts: Vec<_> = (0..self.rng.u32(2..4)).map(|_| self.process(scope, depth + 1)).collect();
                format!("({})", parts.join(if roll < 22 { " + " } else { " | " }))
            }
            42..47 => format!("[{a}{sign}{b}]{}", self.process(scope, depth + 1)),
            47..49 => {
                format!(
                    "if {a}{sign}{b} then {} else {}",
                    self.process(scope, depth + 1),
                    self.process(scope, depth + 1)
                )
            }
            49 => format!("tau.{}", self.process(scope, depth + 1)),
            50 => format!("*({})", self.process(scope, depth + 1)),
            51..53 => format!("D[{a},{b}]"),
            53..79 => self.agent(scope, depth, '!'),
            79..94 => self.agent(scope, depth, '?'),
            _ => self.agent(scope, depth, '*'),
        }
    }

    fn agent(&mut self, scope: &[String], depth: u32, kind: char) -> String {
        self.agents_left -= 1;
        let channel = self.pick(scope);
        // Arities must mostly agree, or nothing would ever meet.
        let arity = match channel.as_str() {
            "c1" => 0,
            "c2" => 2,
            _ => 1,
        };
        if kind == '!' {
            let sent: Vec<_> = (0..arity).map(|_| self.pick(scope)).collect();
            let next = if self.rng.u32(..4) == 0 { self.process(scope, depth + 1) } else { String::new() };
            return format!("{channel}![{}]{next}", sent.join(","));
        }
        let bound: Vec<_> = (0..arity).map(|_| self.binder("v")).collect();
        let body = self.process(&[scope, &bound].concat(), depth + 1);
        format!("{}{channel}?[{}]{body}", if kind == '*' { "*" } else { "" }, bound.join(","))
    }

    fn pick(&mut self, scope: &[String]) -> String {
        let from = if self.rng.bool() { scope.len().saturating_sub(2) } else { 0 };
        scope[self.rng.usize(from..scope.len())].clone()
    }

    fn binder(&mut self, stem: &str) -> String {
        self.binders += 1;
        format!("{stem}{}", self.binders)
    }
}
