fn main() -> std::process::ExitCode {
    skill_patch::pipeline()
}
