//! `--expand` against an independent MiniCon: each union must contain the other.

mod rewrite;
mod rule;

use std::fs;

use mediant::Project;

use crate::generate::{Shape, Workload};
use crate::support::{entries, file_name, in_repository};
use rule::{Rule, first_uncontained};

/// Gives the size of MiniCon's union for the target `q`, or a rule that only one side has.
fn compare_unions(model: &str) -> Result<usize, String> {
    let declared = |kind| model.lines().filter_map(move |line| line.strip_prefix(kind)).map(Rule::parse);
    let views: Vec<Rule> = declared("source ").collect();
    let reference = rewrite::minicon(&declared("target ").next().unwrap(), &views);

    let mut printed = Vec::new();
    Project::from_text("workload.med", model).unwrap().expand("q", &mut printed).unwrap().unwrap();
    let expanded: Vec<Rule> = str::from_utf8(&printed).unwrap().lines().map(Rule::parse).collect();

    if let Some(rule) = first_uncontained(&expanded, &reference) {
        return Err(format!("this rule is unsound: {rule}"));
    }
    match first_uncontained(&reference, &expanded) {
        Some(rule) => Err(format!("this rule is missing: {rule}")),
        None => Ok(reference.len()),
    }
}

fn check_generated(shape: Shape) {
    const SEEDS: u64 = 120;
    let mut answerable = 0;
    for seed in 0..SEEDS {
        // So few relationships make targets and views repeat them.
        let relationships = 1 + seed as usize % 4;
        let workload = Workload { shape, relationships, views: 2 * relationships, view_atoms: 3, target_atoms: 4 };
        let model = workload.model(seed);
        let rules = compare_unions(&model).unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{model}"));
        answerable += u64::from(rules > 0);
    }
    assert!(answerable > SEEDS / 2, "only {answerable} workloads have a rewriting");
}

#[test]
fn chains_expand_to_the_union_of_minicon() {
    check_generated(Shape::Chain);
}

#[test]
fn stars_expand_to_the_union_of_minicon() {
    check_generated(Shape::Star);
}

#[test]
fn containment_tells_a_join_from_a_product() {
    let [join, product] = ["q(x) :- v(x, y), w(y);", "q(x) :- v(x, _), w(_);"].map(|text| [Rule::parse(text)]);
    assert!(first_uncontained(&join, &product).is_none());
    assert!(first_uncontained(&product, &join).is_some());
}

#[test]
#[ignore = "reads ../shared/workloads, which is not part of the repository"]
fn published_workloads_expand_to_the_union_of_minicon() {
    let mut files = entries(&in_repository("../shared/workloads"));
    files.retain(|file| file_name(file).ends_with(".med"));
    assert!(!files.is_empty());
    for file in &files {
        let name = file_name(file);
        let rules =
            compare_unions(&fs::read_to_string(file).unwrap()).unwrap_or_else(|fault| panic!("{name}: {fault}"));
        println!("{name}: {rules} rules");
    }
}
