//! The faults in a runbook's text, each with its line and its remedy.

use scan::Severity;
use serde::Serialize;

/// A fault in a runbook's text.
#[derive(Debug, Serialize)]
pub struct Problem {
    pub line: usize,
    /// Only an error stops a run.
    pub severity: Severity,
    pub message: String,
    pub help: String,
}

/// All that is wrong with one runbook.
#[derive(Default, Serialize)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn error(&mut self, line: usize, message: impl Into<String>, help: impl Into<String>) {
        self.add(line, Severity::Error, message.into(), help.into());
    }

    pub fn warning(&mut self, line: usize, message: impl Into<String>, help: impl Into<String>) {
        self.add(line, Severity::Warning, message.into(), help.into());
    }

    fn add(&mut self, line: usize, severity: Severity, message: String, help: String) {
        self.0.push(Problem {
            line,
            severity,
            message,
            help,
        });
    }

    pub fn errors(&self) -> usize {
        let severities = self.0.iter().map(|problem| problem.severity);
        severities.filter(|kind| *kind == Severity::Error).count()
    }
}
