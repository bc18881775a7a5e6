//! Where a device's findings and printed output go: to the messengers, and to an inbox or else to standard error.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use ash::vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
use softlane_device::check::{Diagnostics, Finding, Inbox, LOG_VARIABLE};

use crate::objects::debug_utils::Messengers;

/// Tells of each mistake once, however many frames repeat it, and gives the counts when the device goes.
pub struct Reporter {
    messengers: Messengers,
    inbox: Option<Inbox>,
    log: Option<PathBuf>,
    /// Each finding so far, with the count of its repeats since it was told.
    repeats: Mutex<Diagnostics>,
}

impl Reporter {
    pub fn new(messengers: Messengers, inbox: Option<Inbox>) -> Self {
        let log = std::env::var_os(LOG_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        Self { messengers, inbox, log, repeats: Mutex::default() }
    }

    pub fn report(&self, diagnostics: Diagnostics) {
        let mut news = diagnostics.clone();
        let mut repeats = self.repeats.lock().unwrap_or_else(PoisonError::into_inner);
        news.findings.retain(|finding| {
            let is_new = repeats.findings.iter().all(|known| known.id != finding.id);
            repeats.add(Finding { count: if is_new { 0 } else { finding.count }, ..finding.clone() })
        });
        drop(repeats);
        match &self.inbox {
            Some(inbox) => inbox.post(diagnostics),
            None => news.print(),
        }
        self.log(&news);
        // Last, since many programs abort in their callbacks.
        news.output.iter().for_each(|line| self.messengers.send(Severity::INFO, "softlane-output", 0, line, &[]));
        for finding in &news.findings {
            let (name, text) = (format!("softlane-{}", finding.kind), finding.to_string());
            let labels = finding.command.as_ref().map_or(&[][..], |command| &command.labels);
            self.messengers.send(Severity::ERROR, &name, finding.kind as i32 + 1, &text, labels);
        }
    }

    fn log(&self, diagnostics: &Diagnostics) {
        if let Some(path) = self.log.as_ref().filter(|_| !diagnostics.findings.is_empty())
            && let Err(cause) = diagnostics.append_to_log(path)
        {
            let _ = writeln!(std::io::stderr(), "softlane: cannot write {LOG_VARIABLE}={}: {cause}", path.display());
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        let mut repeats = std::mem::take(self.repeats.get_mut().unwrap_or_else(PoisonError::into_inner));
        repeats.findings.retain(|finding| finding.count > 0);
        self.log(&repeats);
        for Finding { count, message, .. } in repeats.findings.iter().filter(|_| self.inbox.is_none()) {
            let _ = writeln!(std::io::stderr(), "softlane: {count} more in later submissions: {message}");
        }
    }
}
