//! `skill-patch` holds this program too. That halves the time of a build, and the size of a package.

fn main() -> std::process::ExitCode {
    #[cfg(unix)]
    return system::platform::hand_over("skill-pipeline");
    #[cfg(windows)]
    pipeline::main()
}
