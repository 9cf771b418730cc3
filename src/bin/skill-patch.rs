//! The two other commands hand over to this program, under their own names.

#[allow(clippy::match_single_binding, reason = "some builds have neither")]
fn main() -> std::process::ExitCode {
    let name = std::env::args_os().next().unwrap_or_default();
    match name.to_str() {
        #[cfg(all(unix, feature = "extras"))]
        Some("skill-pipeline") => pipeline::main(),
        #[cfg(all(unix, feature = "extras"))]
        Some("skill-runbook") => runbook::main(),
        _ => skill_patch::command_line(),
    }
}
