//! The programs that only run another.

/// A program whose later arguments are a command.
pub struct Wrapper {
    /// Its options that take a value.
    pub valued: &'static str,
    /// How many operands come before the command, as the `5` in `timeout 5 make`.
    pub operands: usize,
}

pub const SHELLS: &str = "sh bash zsh dash ksh ash";
/// The options of a shell that take a value.
pub const SHELL_VALUED: &str = "-o -O";

pub fn named(program: &str) -> Option<Wrapper> {
    let (valued, operands) = match program {
        "builtin" | "busybox" | "command" | "nohup" | "setsid" => ("", 0),
        "doas" => ("-u -C", 0),
        "env" => ("-u -C --unset --chdir", 0),
        "exec" => ("-a", 0),
        "faketime" => ("", 1),
        "flock" => ("-w -E --timeout", 1),
        "ionice" => ("-c -n", 0),
        "nice" => ("-n --adjustment", 0),
        "npx" => ("-p --package", 0),
        "stdbuf" => ("-i -o -e", 0),
        "sudo" => ("-u -g -C -D -h -p --user --group --chdir", 0),
        "time" => ("-f -o", 0),
        "timeout" => ("-k -s --kill-after --signal", 1),
        "watch" => ("-n --interval", 0),
        "xargs" => (
            "-I -n -P -L -s -d -E -a --max-args --max-procs --delimiter",
            0,
        ),
        _ => return None,
    };
    Some(Wrapper { valued, operands })
}
