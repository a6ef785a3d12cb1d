//! Random files in each notation, with blanks and comments between any two tokens.

use fastrand::Rng;
use pidl::syntax::Dialect;

pub fn file(dialect: Dialect, seed: u64) -> String {
    let mut writer = Writer { dialect, rng: Rng::with_seed(seed), text: String::new(), comments: 0, untidy: seed % 4 };
    writer.list(0);
    for head in ["A", "B"] {
        writer.text.push('\n');
        match dialect {
            Dialect::Pisa => writer.tokens(&format!("def {head} [ $ ] =")),
            Dialect::Stargazer => writer.tokens(&format!("{head} [ $ ] :=")),
            Dialect::Pifra => writer.tokens(&format!("{head} ( $ ) =")),
        }
        writer.list(1);
        if dialect == Dialect::Pisa {
            writer.one_of(&[";", "; assert secret ( $ ) ;"]);
        }
    }
    writer.text
}

struct Writer {
    dialect: Dialect,
    rng: Rng,
    text: String,
    comments: u32,
    /// How often there is more than a space between two tokens.
    untidy: u64,
}

impl Writer {
    fn list(&mut self, depth: u32) {
        let mut operator = "";
        for _ in 0..self.rng.u32(1..5) {
            self.tokens(operator);
            self.process(depth);
            if operator.is_empty() || self.dialect != Dialect::Pisa {
                operator = if self.rng.bool() { "|" } else { "+" };
            }
        }
    }

    fn process(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(..4) {
            self.one_of(match self.dialect {
                Dialect::Pisa => {
                    &["( # $ , $ )", "[ $ != $ ]", "$ ! [ $ ; $ ]", "$ ? [ $ ] .", "$ ? [ ]", "*", "tau ."]
                }
                Dialect::Stargazer => &["ν $ , $ .", "$ < $ , $ > .", "$ ( $ ) .", "$ ? .", "$ ! $ .", "*", "τ ."],
                Dialect::Pifra => &["$$ $ .", "[ $ = $ ]", "$ ' < $ > .", "$ ( $ ) ."],
            });
        }
        match self.rng.u32(..if depth < 4 { 7 } else { 3 }) {
            0 | 1 => self.tokens("0"),
            2 | 3 if self.dialect == Dialect::Pifra => self.one_of(&["A ( $ )", "B ( $ )", "tau ( $ )", "else"]),
            2 | 3 => self.one_of(&["A [ $ ]", "B [ $ ]"]),
            4 if self.dialect == Dialect::Pisa => {
                for keyword in ["if $ = $ then", "else"] {
                    self.tokens(keyword);
                    self.process(depth + 1);
                }
            }
            _ => {
                self.tokens("(");
                self.list(depth + 1);
                self.tokens(")");
            }
        }
    }

    fn one_of(&mut self, patterns: &[&str]) {
        let pattern = patterns[self.rng.usize(..patterns.len())];
        self.tokens(pattern);
    }

    /// In `pattern`, `$` is any name, and `$$` is a dollar sign.
    fn tokens(&mut self, pattern: &str) {
        for token in pattern.split_whitespace() {
            self.text += match token {
                "$" => self.rng.choice(["a", "b", "x", "def", "then", "aRatherLongNameForAChannel"]).unwrap(),
                "$$" => "$",
                _ => token,
            };
            self.text.push(' ');
            while self.rng.u64(..30) < self.untidy * self.untidy {
                self.comments += 1;
                self.text += &match self.rng.u32(..if self.dialect == Dialect::Pifra { 3 } else { 6 }) {
                    0 | 1 => "\n".to_owned(),
                    2 => "\r\n\r\n".to_owned(),
                    3 => format!("// {}\n", self.comments),
                    4 => format!("/* {} */", self.comments),
                    _ => format!("/* {}\n  more */ ", self.comments),
                };
            }
        }
    }
}
