fn main() -> std::process::ExitCode {
    skill_patch::git_hook()
}
