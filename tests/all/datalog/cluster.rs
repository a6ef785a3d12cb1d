//! Several processes on the loopback interface.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use crate::support::Folder;

/// Makes symbols on both sides of a join, which only one process can number.
const PROGRAM: &str = r#".decl n(x: number) .decl word, long(w: symbol) .output long
    n(0). n(x + 1) :- n(x), x < 300.
    word(cat("w", to_string(x * 7))) :- n(x).
    long(cat(w, "!")) :- word(w), n(x), w = cat("w", to_string(x * 5)), strlen(w) > 4."#;
const ENDLESS: &str = ".decl n(x: number) .output n n(0). n(x + 1) :- n(x).";

/// A folder with `files`, and with a host file of `N` free ports.
fn cluster<const N: usize>(files: &[(&str, &str)]) -> (Folder, [String; N]) {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let addresses = listeners.each_ref().map(|listener| listener.local_addr().unwrap().to_string());
    let folder = Folder::with(files);
    folder.write("hosts", format!("# the cluster\r\n{}\r\n\r\n", addresses.join("\r\n")));
    (folder, addresses)
}

fn start(folder: &Folder, process: usize, arguments: &[&str]) -> Child {
    let mut command = folder.command(arguments);
    command.args(["--hosts", "hosts", "--process", &process.to_string()]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> (Option<i32>, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn assert_fails(child: Child, folder: &Folder, message: &str) {
    let (code, printed) = finish(child);
    assert!(code == Some(2) && printed.contains(message) && !printed.contains("panicked"), "{code:?}: {printed}");
    assert!(!folder.path("n.csv").exists());
}

#[test]
fn the_first_process_prints_what_one_process_would() {
    let (folder, _) = cluster::<3>(&[("p.dl", PROGRAM), ("s.pi", include_str!("../../../examples/ftp.pi"))]);
    for arguments in [&["run", "p.dl", "-D", "-", "-j", "2"][..], &["analyze", "s.pi", "--format", "json"]] {
        let alone = folder.pidl(arguments).stdout;
        let printed = [2, 0, 1].map(|process| start(&folder, process, arguments)).map(finish);
        assert!(alone.len() > 100);
        assert_eq!(printed, [(Some(0), String::new()), (Some(0), alone), (Some(0), String::new())]);
    }
}

#[test]
fn a_missing_peer_is_named() {
    for process in [0, 1] {
        let (folder, addresses) = cluster::<2>(&[("p.dl", ENDLESS)]);
        let child = start(&folder, process, &["run", "p.dl", "--connect-timeout", "1"]);
        assert_fails(child, &folder, &format!("{} did not join", addresses[1 - process]));
    }
}

#[test]
fn a_peer_with_another_program_is_refused() {
    let (folder, _) = cluster::<2>(&[("p.dl", ENDLESS), ("q.dl", &ENDLESS.replace("n(0)", "n(1)"))]);
    for child in [start(&folder, 0, &["run", "p.dl"]), start(&folder, 1, &["run", "q.dl"])] {
        assert_fails(child, &folder, "has another job");
    }
}

#[test]
fn a_peer_that_fails_ends_the_run() {
    let (folder, _) = cluster::<2>(&[("p.dl", ENDLESS)]);
    let second = start(&folder, 1, &["run", "p.dl"]);
    assert_fails(start(&folder, 0, &["run", "p.dl", "--max-rounds", "5"]), &folder, "limit of 5 rounds");
    assert_fails(second, &folder, "lost process 0");
}

#[test]
fn a_rule_that_fails_on_either_process_leaves_no_output() {
    // Which process divides by zero depends on the hash of the row.
    for row in (0..6).map(|step| step * 64) {
        let program = format!(".decl a, b, n(x: number) .output n a({row}). b(4 / (x - {row})) :- a(x). n(x) :- b(x).");
        let (folder, _) = cluster::<2>(&[("p.dl", &program)]);
        [0, 1]
            .map(|process| start(&folder, process, &["run", "p.dl"]))
            .into_iter()
            .for_each(|child| assert_fails(child, &folder, "error"));
    }
}

/// Plays process 0 as far as the greetings, which it returns with its own number.
fn greet(address: &str, folder: &Folder) -> (Child, [TcpStream; 2]) {
    let listener = TcpListener::bind(address).unwrap();
    let child = start(folder, 1, &["run", "p.dl"]);
    let sockets = [(); 2].map(|()| {
        let (mut socket, mut greeting) = (listener.accept().unwrap().0, [0; 32]);
        socket.read_exact(&mut greeting).unwrap();
        greeting[8..16].fill(0);
        socket.write_all(&greeting).unwrap();
        socket
    });
    (child, sockets)
}

#[test]
fn a_peer_that_dies_in_the_middle_of_a_message_ends_the_run() {
    let (folder, addresses) = cluster::<2>(&[("p.dl", ENDLESS)]);
    let (child, mut sockets) = greet(&addresses[0], &folder);
    sockets[0].write_all(&[0; 20]).unwrap();
    drop(sockets);
    assert_fails(child, &folder, "lost process 0");
}

#[test]
fn a_peer_that_falls_silent_ends_the_run() {
    let (folder, addresses) = cluster::<2>(&[("p.dl", ENDLESS)]);
    let (child, _open) = greet(&addresses[0], &folder);
    assert_fails(child, &folder, "lost process 0");
}

#[test]
fn a_wrong_host_file_is_located() {
    let cases =
        [("localhost\n", "hosts:1:1"), ("127.0.0.1:1\n127.0.0.1:1\n", "hosts:2:1"), ("", "there is no process 0")];
    for (hosts, message) in cases {
        let folder = Folder::with(&[("p.dl", ENDLESS), ("hosts", hosts)]);
        assert_fails(start(&folder, 0, &["run", "p.dl"]), &folder, message);
    }
}
