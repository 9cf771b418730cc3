fn main() -> std::process::ExitCode {
    sentinel::main()
}
