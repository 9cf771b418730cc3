//! The list of commands in `--help`, under headings. Clap can only print it in one piece.

use clap::Command;

/// `groups` has the first command of each group, with the group's heading.
pub fn grouped(program: Command, groups: &[(&str, &str)]) -> Command {
    let styles = program.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut list = String::new();
    for command in program.get_subcommands() {
        let name = command.get_name();
        if let Some((_, heading)) = groups.iter().find(|(first, _)| *first == name) {
            list += &format!("\n{header}{heading}:{header:#}\n");
        }
        let about = command.get_about().cloned().unwrap_or_default();
        list += &format!("  {literal}{name:<12}{literal:#} {about}\n");
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{list}\n\
         {header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    program.help_template(template)
}
