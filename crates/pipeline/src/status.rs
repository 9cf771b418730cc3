//! `status`: every spec and its contracts.

use base::error::Result;
use base::text::count;
use checkout::Site;
use serde_json::{Value, json};
use system::terminal::{self, BOLD, DIM, GREEN, PLAIN, Page};

use super::activity::Activity;
use super::catalog::Catalog;
use super::documents::{Contract, Evaluation, Spec};
use bober::Bober;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let bober = Bober::here();
    let catalog = Catalog::open(&bober);
    let activity = Site::of(&bober.root).and_then(|site| Activity::current(&site));
    catalog.unreadable.values().for_each(terminal::warn);
    let has_spec = |id: &String| {
        catalog
            .specs
            .binary_search_by(|spec| spec.id.cmp(id))
            .is_ok()
    };
    let others: Vec<_> = catalog
        .contracts
        .iter()
        .filter(|(id, _)| !has_spec(id))
        .flat_map(|(_, all)| all)
        .collect();
    if arguments.json {
        let mut document = as_json(&catalog, &others);
        document["atWork"] = json!(activity);
        terminal::json(&document);
    } else {
        page(&catalog, &others).print();
        activity.inspect(|it| terminal::say(it.describe()));
    }
    Ok(u8::from(!catalog.unreadable.is_empty()))
}

fn as_json(catalog: &Catalog, others: &[&Contract]) -> Value {
    let contract = |it: &Contract| {
        json!({
            "contractId": it.id, "sprintNumber": it.number(), "title": it.title(), "status": it.status(),
            "done": it.is_done(), "dependsOn": it.depends_on(),
        })
    };
    let spec = |it: &Spec| {
        json!({
            "specId": it.id, "title": it.title(), "status": it.status(),
            "openQuestions": it.open_questions().into_iter().map(|(id, _)| id).collect::<Vec<_>>(),
            "contracts": catalog.contracts_of(&it.id).iter().map(contract).collect::<Vec<_>>(),
        })
    };
    let result = |it: &Evaluation| json!({"contractId": it.contract_id, "iteration": it.iteration, "passed": it.passed(), "summary": it.summary()});
    json!({
        "specs": catalog.specs.iter().map(spec).collect::<Vec<_>>(),
        "otherContracts": others.iter().copied().map(contract).collect::<Vec<_>>(),
        "results": catalog.results.values().flatten().map(result).collect::<Vec<_>>(),
        "unreadable": catalog.unreadable.keys().collect::<Vec<_>>(),
    })
}

fn page(catalog: &Catalog, others: &[&Contract]) -> Page {
    let mut page = Page::default();
    let row = |page: &mut Page, contract: &Contract| {
        let last = catalog.results_of(contract).last();
        let last = last.map(|it| {
            format!(
                "  iteration {} {}",
                it.iteration,
                if it.passed() { "passed" } else { "failed" }
            )
        });
        page.parts(&[
            (
                if contract.is_done() { GREEN } else { PLAIN },
                &format!("  {:13}", contract.status()),
            ),
            (PLAIN, &format!("{}  {}", contract.id, contract.title())),
            (DIM, &last.unwrap_or_default()),
        ]);
    };
    for spec in &catalog.specs {
        page.parts(&[
            (BOLD, &spec.id),
            (PLAIN, &format!("  [{}]  {}", spec.status(), spec.title())),
        ]);
        let open = if spec.is_over() {
            0
        } else {
            spec.open_questions().len()
        };
        (open > 0).then(|| {
            page.line(format!(
                "  It has {}; `skill-pipeline run` shows them.",
                count(open, "open question")
            ))
        });
        for contract in catalog.contracts_of(&spec.id) {
            row(&mut page, contract);
        }
    }
    if !others.is_empty() {
        page.styled(BOLD, "Contracts with no spec");
        for contract in others {
            row(&mut page, contract);
        }
    } else if catalog.specs.is_empty() {
        page.line("There is no plan yet. To start one: skill-pipeline run 'What to build'");
    }
    page
}
