//! Measuring one target, and printing what was found.

use base::error::Result;
use base::text::{count, quote};
use eval::{Lab, Plan, Report, Target, lessons, record};
use system::terminal;

use super::arguments::Arguments;
use super::page::page;
use super::progress::Progress;

pub fn measure(lab: &Lab, target: &Target, arguments: &Arguments) -> Result<Report> {
    let plan = Plan::new(lab, target)?;
    let progress = Progress::start(plan.runs);
    let report = plan.run(&move |spent| progress.tick(spent))?;
    // Printing comes first, so that paid-for results survive a failure to store them.
    match (arguments.json, arguments.all) {
        (true, false) => terminal::json(&report.document()),
        // The documents of all proposals are printed as one list, at the end.
        (true, true) => {}
        (false, false) => page(&report, &target.title, arguments.markdown).print(),
        (false, true) => page(&report, &target.title, arguments.markdown)
            .line("")
            .print(),
    }
    record::keep(lab, target, &report)?;
    if arguments.write_lessons {
        for (skill, files) in lessons::write(target, &report)? {
            let lessons = count(files.len(), "lesson");
            let files = Vec::from_iter(files.iter().map(|file| quote(&file.to_string_lossy())));
            let (skill, files) = (quote(skill), files.join(" "));
            terminal::tell(format!(
                "wrote {lessons}; to find a fix and measure it: skill-patch learn {skill} --lessons {files}"
            ));
            terminal::tell(format!(
                "or with no model, to propose: skill-patch propose --skill {skill} --lessons {files}"
            ));
        }
    }
    Ok(report)
}
