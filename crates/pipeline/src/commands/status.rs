//! `status`: every spec and its contracts.

use base::error::Result;
use base::text::count;
use bober::Bober;
use git::Site;
use serde::Serialize;
use system::terminal::{self, BOLD, DIM, GREEN, PLAIN, Page};

use crate::agents::Activity;
use crate::plan::{Catalog, Contract, Evaluation};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What `status` shows. With `--json` it is printed as it is.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status<'a> {
    specs: Vec<SpecRow<'a>>,
    other_contracts: Vec<ContractRow<'a>>,
    results: Vec<&'a Evaluation>,
    unreadable: Vec<&'a String>,
    at_work: Option<Activity>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SpecRow<'a> {
    spec_id: &'a str,
    title: String,
    status: String,
    open_questions: Vec<String>,
    contracts: Vec<ContractRow<'a>>,
    #[serde(skip)]
    is_over: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ContractRow<'a> {
    contract_id: &'a str,
    sprint_number: Option<u32>,
    title: String,
    status: String,
    done: bool,
    depends_on: Vec<String>,
    #[serde(skip)]
    last_result: Option<&'a Evaluation>,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let bober = Bober::here();
    let catalog = Catalog::open(&bober);
    catalog.unreadable.values().for_each(terminal::warn);
    let status = Status::of(&bober, &catalog);
    if arguments.json {
        terminal::json(&status);
    } else {
        status.page().print();
    }
    Ok(u8::from(!status.unreadable.is_empty()))
}

impl<'a> Status<'a> {
    fn of(bober: &Bober, catalog: &'a Catalog) -> Self {
        let specs = catalog.specs.iter().map(|spec| SpecRow {
            spec_id: &spec.id,
            title: spec.title(),
            status: spec.status(),
            open_questions: Vec::from_iter(spec.open_questions().into_iter().map(|one| one.id)),
            contracts: rows(catalog, catalog.contracts_of(spec)),
            is_over: spec.is_over(),
        });
        let others = catalog
            .contracts
            .iter()
            .filter(|(spec, _)| !catalog.has_spec(spec));
        Self {
            specs: specs.collect(),
            other_contracts: others.flat_map(|(_, all)| rows(catalog, all)).collect(),
            results: catalog.results.values().flatten().collect(),
            unreadable: catalog.unreadable.keys().collect(),
            at_work: Site::of(&bober.root).and_then(|site| Activity::current(&site)),
        }
    }

    fn page(&self) -> Page {
        let mut page = Page::default();
        for spec in &self.specs {
            let rest = format!("  [{}]  {}", spec.status, spec.title);
            page.parts(&[(BOLD, spec.spec_id), (PLAIN, &rest)]);
            if !spec.is_over && !spec.open_questions.is_empty() {
                let open = count(spec.open_questions.len(), "open question");
                page.line(format!("  It has {open}; `skill-pipeline run` shows them."));
            }
            add_rows(&mut page, &spec.contracts);
        }
        if !self.other_contracts.is_empty() {
            page.styled(BOLD, "Contracts with no spec");
            add_rows(&mut page, &self.other_contracts);
        } else if self.specs.is_empty() {
            page.line("There is no plan yet. To start one: skill-pipeline run 'What to build'");
        }
        if let Some(activity) = &self.at_work {
            page.line(activity.describe());
        }
        page
    }
}

fn rows<'a>(catalog: &'a Catalog, contracts: &'a [Contract]) -> Vec<ContractRow<'a>> {
    let rows = contracts.iter().map(|contract| ContractRow {
        contract_id: &contract.id,
        sprint_number: contract.number(),
        title: contract.title(),
        status: contract.status(),
        done: contract.is_done(),
        depends_on: contract.depends_on(),
        last_result: catalog.last_result_of(contract),
    });
    rows.collect()
}

fn add_rows(page: &mut Page, rows: &[ContractRow]) {
    for row in rows {
        let last = match row.last_result {
            Some(last) if last.passed => format!("  iteration {} passed", last.iteration),
            Some(last) => format!("  iteration {} failed", last.iteration),
            None => String::new(),
        };
        let colour = if row.done { GREEN } else { PLAIN };
        page.parts(&[
            (colour, &format!("  {:13}", row.status)),
            (PLAIN, &format!("{}  {}", row.contract_id, row.title)),
            (DIM, &last),
        ]);
    }
}
