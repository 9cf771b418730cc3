//! What the system tells of a process that is not ours. Linux has it in `/proc`, which is quicker
//! than the library that asks the other systems.

pub use asking::{command_line, parent_of};

#[cfg(target_os = "linux")]
mod asking {
    /// The words with which a process was started. One that is gone has none.
    pub fn command_line(process: u32) -> Vec<String> {
        let line = about(process, "cmdline");
        line.split_terminator('\0').map(str::to_owned).collect()
    }

    pub fn parent_of(process: u32) -> Option<u32> {
        let status = about(process, "status");
        let (_, rest) = status.split_once("PPid:")?;
        rest.split_whitespace().next()?.parse().ok()
    }

    fn about(process: u32, file: &str) -> String {
        let bytes = std::fs::read(format!("/proc/{process}/{file}"));
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
    }
}

#[cfg(not(target_os = "linux"))]
mod asking {
    use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    pub fn command_line(process: u32) -> Vec<String> {
        let words = about(process, |found| Some(found.cmd().to_vec()));
        let words = words.into_iter().flatten();
        words.map(|word| word.to_string_lossy().into()).collect()
    }

    pub fn parent_of(process: u32) -> Option<u32> {
        about(process, Process::parent).map(Pid::as_u32)
    }

    fn about<T>(process: u32, read: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
        let (mut system, id) = (System::new(), Pid::from_u32(process));
        let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        read(system.process(id)?)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn our_own_process_has_its_words_and_a_parent() {
        let own = std::process::id();
        assert_eq!(super::command_line(own), Vec::from_iter(std::env::args()));
        assert!(super::parent_of(own).is_some_and(|parent| parent != own));
    }
}
