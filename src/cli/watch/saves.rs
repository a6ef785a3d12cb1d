//! Turns the events of the file system into one signal for each save.
//!
//! Folders are watched, not files: an editor that saves by renaming leaves another file in place.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

/// A change with no sign that its writer has finished is a save once nothing follows for this long.
const QUIET_TIME: Duration = Duration::from_millis(100);
/// How often a folder that was deleted is looked for.
const RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// The saves of some files, and of the `.dl` files in some folders.
pub struct Saves {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    paths: Vec<PathBuf>,
    /// The paths as events spell them. A link has two: its own, and its target's.
    targets: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    is_folder_lost: bool,
}

/// How far a save has come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    None,
    Begun,
    Finished,
}

impl Saves {
    pub fn new(paths: Vec<PathBuf>) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(sender).context("cannot watch files")?;
        let mut saves =
            Self { watcher, events, paths, targets: Vec::new(), folders: Vec::new(), is_folder_lost: false };
        saves.subscribe()?;
        Ok(saves)
    }

    /// Waits for the next save. Saves that came while the caller was busy count as one.
    pub fn wait(&mut self) -> Result<()> {
        let mut stage = Stage::None;
        loop {
            let patience = match stage {
                Stage::None => RETRY_INTERVAL,
                Stage::Begun => QUIET_TIME,
                Stage::Finished => Duration::ZERO,
            };
            match self.events.recv_timeout(patience) {
                Ok(event) => stage = self.stage_after(&event?).unwrap_or(stage),
                Err(RecvTimeoutError::Disconnected) => bail!("the file system stopped reporting changes"),
                Err(RecvTimeoutError::Timeout) if stage == Stage::None && !self.is_folder_lost => {}
                Err(RecvTimeoutError::Timeout) => {
                    // A link may now lead elsewhere, and a folder may be gone, or back.
                    self.is_folder_lost = self.subscribe().is_err();
                    if stage != Stage::None || (!self.is_folder_lost && self.paths.iter().all(|path| path.exists())) {
                        return Ok(());
                    }
                }
            }
        }
    }

    fn subscribe(&mut self) -> Result<()> {
        (self.targets, self.folders) = Default::default();
        for path in &self.paths {
            let context = || format!("cannot watch {}", path.display());
            let whole = std::path::absolute(path).with_context(context)?;
            let folder = whole.parent().unwrap_or(&whole).canonicalize().with_context(context)?;
            for target in whole.file_name().map(|name| folder.join(name)).into_iter().chain(path.canonicalize()) {
                let folder = if target.is_dir() { &target } else { target.parent().unwrap_or(&target) };
                self.watcher.watch(folder, RecursiveMode::NonRecursive).with_context(context)?;
                self.folders.push(folder.to_owned());
                self.targets.push(target);
            }
        }
        Ok(())
    }

    /// `None` if the event says nothing of a save.
    fn stage_after(&self, event: &Event) -> Option<Stage> {
        let is_rule_file = |path: &Path| path.extension().is_some_and(|extension| extension == "dl");
        let is_watched = |path: &PathBuf| {
            let is_target = |path: &Path| self.targets.iter().any(|target| target == path);
            is_target(path)
                || self.folders.contains(path)
                || (is_rule_file(path) && path.parent().is_some_and(is_target))
        };
        match event.kind {
            _ if event.need_rescan() => Some(Stage::Begun),
            _ if !event.paths.iter().any(is_watched) => None,
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => Some(Stage::Finished),
            EventKind::Modify(ModifyKind::Name(RenameMode::To)) => Some(Stage::Finished),
            // A rename comes as its two halves and then as a whole, and reading is no save.
            EventKind::Modify(ModifyKind::Name(RenameMode::Both) | ModifyKind::Metadata(_)) | EventKind::Access(_) => {
                None
            }
            _ => Some(Stage::Begun),
        }
    }
}
