fn main() -> std::process::ExitCode {
    skill_patch::command_line()
}
