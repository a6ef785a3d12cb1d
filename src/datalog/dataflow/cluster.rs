//! Connects the processes of a cluster, and hands their sockets to timely.
//!
//! Left to itself, timely waits for a missing peer for ever, and panics when one is lost. Here
//! connecting has a deadline, and a broken socket fails the run while timely sees a clean end.

use std::io::{self, BufReader, Cursor, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::{CommsGuard, initialize_networking_from_sockets};
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::{AllocatorBuilder, Hooks};

use super::POLL;
use super::run::Run;
use crate::datalog::Failure;

/// A peer that sends no heartbeat for this long is lost.
const SILENCE: Duration = Duration::from_secs(5);
const HEARTBEAT: Duration = Duration::from_millis(500);
/// How long a new connection may take to say who it is.
const GREETING_TIME: Duration = Duration::from_secs(1);
/// Starts a greeting.
const MAGIC: u64 = u64::from_be_bytes(*b"pidl-dd1");
/// Timely's messages start with six big-endian words, of which the fifth is the length of the rest.
const HEADER_WORDS: usize = 6;
const LENGTH_WORD: usize = 4;

/// The processes that share a run.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// The `host:port` of each process. A process listens only on its own.
    pub addresses: Vec<String>,
    /// The position of this process in `addresses`.
    pub process: usize,
    /// How long to wait for the others to start.
    pub patience: Duration,
}

/// The open sockets of a run.
pub(super) struct Connections {
    sockets: Vec<TcpStream>,
    threads: CommsGuard,
}

/// The first words on a socket, in both directions.
#[derive(Clone, Copy)]
struct Greeting {
    process: usize,
    /// Each pair of processes has a socket for rows (0), and one for heartbeats (1).
    lane: usize,
    /// A hash of everything that the processes must agree on.
    job: u64,
}

impl Cluster {
    pub(super) fn join(&self, run: &Arc<Run>, job: u64) -> Result<(Vec<AllocatorBuilder>, Connections), String> {
        let threads = run.options.threads;
        let job = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (job, threads, self.addresses.len()));
        let (mut links, mut sockets) = (Vec::new(), Vec::new());
        for (peer, lanes) in self.connect(job)?.into_iter().enumerate() {
            let [Some(rows), Some(heartbeats)] = lanes else {
                links.push(None);
                continue;
            };
            let mut prepare = || -> io::Result<()> {
                rows.set_read_timeout(None)?;
                heartbeats.set_read_timeout(Some(SILENCE))?;
                let (beating, guarded) = (heartbeats.try_clone()?, rows.try_clone()?);
                std::thread::spawn(move || watch(beating, &guarded));
                links.push(Some(Link::new(rows.try_clone()?, self.describe(peer), run.clone())));
                Ok(())
            };
            prepare().map_err(|error| format!("cannot use the connection to {}: {error}", self.describe(peer)))?;
            sockets.extend([rows, heartbeats]);
        }
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(threads, hooks.refill.clone(), hooks.spill.clone());
        let (builders, threads) = initialize_networking_from_sockets(local, links, self.process, threads, hooks)
            .map_err(|error| format!("cannot start the cluster: {error}"))?;
        Ok((builders.into_iter().map(AllocatorBuilder::Tcp).collect(), Connections { sockets, threads }))
    }

    /// Calls the processes before this one, and is called by those after it.
    fn connect(&self, job: u64) -> Result<Vec<[Option<TcpStream>; 2]>, String> {
        let deadline = Instant::now() + self.patience;
        let count = self.addresses.len();
        let own = self.addresses.get(self.process).ok_or(format!("there is no process {} of {count}", self.process))?;
        let listener = TcpListener::bind(own).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener = listener.map_err(|error| format!("cannot listen on {own}: {error}"))?;
        let mut sockets: Vec<[Option<TcpStream>; 2]> = self.addresses.iter().map(|_| [None, None]).collect();
        let lanes = itertools::iproduct!(0..count, 0..2).filter(|&(peer, _)| peer != self.process);
        while let Some((peer, lane)) = lanes.clone().find(|&(peer, lane)| sockets[peer][lane].is_none()) {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                return Err(format!("{} did not join within {:?}", self.describe(peer), self.patience));
            };
            let ours = Greeting { process: self.process, lane, job };
            let greeted = match peer < self.process {
                true => call(&self.addresses[peer], ours, left),
                false => answer(&listener, ours),
            };
            match greeted {
                Ok((_, theirs)) if theirs.job != job => {
                    let what = "the same program and input, and the same numbers of processes and threads";
                    return Err(format!("process {} has another job: every process needs {what}", theirs.process));
                }
                Ok((socket, theirs)) if lanes.clone().any(|wanted| wanted == (theirs.process, theirs.lane)) => {
                    sockets[theirs.process][theirs.lane] = Some(socket);
                }
                // The peer has not started yet, or a stranger has connected.
                _ => std::thread::sleep(POLL),
            }
        }
        Ok(sockets)
    }

    fn describe(&self, peer: usize) -> String {
        format!("process {peer} at {}", self.addresses[peer])
    }
}

impl Connections {
    /// Waits for the farewell of each peer. After a failure it breaks the sockets instead.
    pub fn close(self, has_finished: bool) {
        let hang_up = || self.sockets.iter().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
        if !has_finished {
            hang_up();
        }
        drop(self.threads);
        hang_up();
    }
}

fn call(address: &str, ours: Greeting, patience: Duration) -> io::Result<(TcpStream, Greeting)> {
    let mut attempts = address.to_socket_addrs()?.map(|address| TcpStream::connect_timeout(&address, GREETING_TIME));
    let socket = attempts.find_map(Result::ok).ok_or(ErrorKind::NotConnected)?;
    ours.write(&socket)?;
    // The peer answers only once it has reached those before it.
    Greeting::read(&socket, patience).map(|theirs| (socket, theirs))
}

fn answer(listener: &TcpListener, ours: Greeting) -> io::Result<(TcpStream, Greeting)> {
    let (socket, _) = listener.accept()?;
    socket.set_nonblocking(false)?;
    let theirs = Greeting::read(&socket, GREETING_TIME)?;
    Greeting { lane: theirs.lane, ..ours }.write(&socket)?;
    Ok((socket, theirs))
}

/// Trades heartbeats until the socket closes, and breaks `guarded` if the peer falls silent.
fn watch(mut heartbeats: TcpStream, guarded: &TcpStream) {
    loop {
        match heartbeats.write_all(&[0]).and_then(|()| heartbeats.read_exact(&mut [0])) {
            Ok(()) => std::thread::sleep(HEARTBEAT),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                _ = guarded.shutdown(Shutdown::Both);
                return;
            }
            Err(_) => return,
        }
    }
}

impl Greeting {
    fn write(self, mut socket: &TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        socket.write_all([MAGIC, self.process as u64, self.lane as u64, self.job].map(u64::to_be_bytes).as_flattened())
    }

    fn read(mut socket: &TcpStream, patience: Duration) -> io::Result<Self> {
        let mut words = [[0; 8]; 4];
        socket.set_read_timeout(Some(patience))?;
        socket.read_exact(words.as_flattened_mut())?;
        match words.map(u64::from_be_bytes) {
            [MAGIC, process, lane, job] => Ok(Self { process: process as usize, lane: lane as usize, job }),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }
}

/// A socket that never fails. It passes on whole messages, and when it breaks, timely's message of farewell.
struct Link {
    socket: BufReader<TcpStream>,
    peer: String,
    run: Arc<Run>,
    message: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl Link {
    fn new(socket: TcpStream, peer: String, run: Arc<Run>) -> Self {
        Self { socket: BufReader::new(socket), peer, run, message: Cursor::default(), has_ended: false }
    }

    fn next_message(&mut self) -> io::Result<Vec<u8>> {
        let mut header = [[0; 8]; HEADER_WORDS];
        self.socket.read_exact(header.as_flattened_mut())?;
        let (mut message, length) = (header.as_flattened().to_vec(), u64::from_be_bytes(header[LENGTH_WORD]));
        if self.socket.by_ref().take(length).read_to_end(&mut message)? as u64 != length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(message)
    }

    fn lose(&self) {
        self.run.fail(Failure::Cluster(format!("lost {}: it has failed, or cannot be reached", self.peer)));
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.message.position() == self.message.get_ref().len() as u64 && !self.has_ended {
            let farewell = [[0; 8]; HEADER_WORDS].as_flattened();
            let message = self.next_message().inspect_err(|_| self.lose()).unwrap_or_else(|_| farewell.to_vec());
            self.has_ended = message.len() == farewell.len();
            self.message = Cursor::new(message);
        }
        self.message.read(buffer)
    }
}

impl Write for Link {
    /// A failure is left for the reading side to report, which can tell it from a peer that has finished.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A dataflow can run to its end after a rule has failed. Only the missing farewell tells the peer.
        if !self.run.has_failed() {
            _ = self.socket.get_mut().write_all(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self::new(self.socket.get_ref().try_clone()?, self.peer.clone(), self.run.clone()))
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.get_ref().set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        _ = self.socket.get_ref().shutdown(how);
        Ok(())
    }
}
