//! Cases that read no data.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde::Deserialize;

use crate::case::{Case, PRINTED, Scale};
use crate::generate::{Shape, Workload, wide_model};

/// Each with the warm CPU time of GQR 1.08 in milliseconds, as recorded beside the workloads.
const PUBLISHED: [(&str, u32); 4] = [("chain55", 137), ("chain3", 359), ("chain48", 328), ("big10000", 987)];

pub fn cases(scale: Scale) -> Vec<Case> {
    let mut cases: Vec<Case> = match scale {
        Scale::Full => PUBLISHED.into_iter().filter_map(published).collect(),
        Scale::Trial => published(PUBLISHED[0]).into_iter().collect(),
    };
    cases.push(design("wide-200".to_owned(), wide_model));
    for sources in scale.sizes(50, &[1000]) {
        cases.push(design(format!("existential-{sources}"), move || existential_model(sources)));
    }
    cases.push(design("ontology-100".to_owned(), ontology_model));
    for (name, shape) in [("star", Shape::Star), ("chain", Shape::Chain)] {
        for views in scale.sizes(200, &[10_000, 100_000]) {
            let workload = Workload { shape, relationships: 50, views, view_atoms: 3, target_atoms: 10 };
            cases.push(design(format!("{name}-{views}"), move || workload.model(1)));
        }
    }
    cases
}

/// Nothing if the workload is absent, since it is not part of the repository.
fn published((name, peer_milliseconds): (&str, u32)) -> Option<Case> {
    let model = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../shared/workloads/{name}.med"));
    model.exists().then(|| Case {
        name: format!("expand-{name}"),
        prepare: Box::new(move |_| Ok(vec!["design".into(), model.clone().into(), "--expand".into()])),
        check: Box::new(move |folder| {
            let rules = fs::read_to_string(folder.join(PRINTED))?.lines().count();
            Ok(format!("{rules} rules; GQR, warm: {:.3} s", f64::from(peer_milliseconds) / 1000.0))
        }),
    })
}

#[derive(Deserialize)]
struct Design {
    targets: [Mediator; 1],
}

#[derive(Deserialize)]
struct Mediator {
    verdict: String,
    tables: Vec<String>,
    flat_rules: String,
}

fn design(name: String, model: impl Fn() -> String + 'static) -> Case {
    Case {
        name,
        prepare: Box::new(move |folder| {
            fs::write(folder.join("model.med"), model())?;
            Ok(vec!["design".into(), folder.into(), "--format=json".into()])
        }),
        check: Box::new(|folder| {
            let Design { targets: [mediator] } = serde_json::from_slice(&fs::read(folder.join(PRINTED))?)?;
            let Mediator { verdict, tables, flat_rules } = mediator;
            if tables.is_empty() {
                return Err(format!("no rewriting, and the verdict is {verdict}").into());
            }
            Ok(format!("{verdict}; {} tables, {:.1e} flat rules", tables.len(), flat_rules.parse::<f64>()?))
        }),
    }
}

/// Classes `C0`, `C1`, ... of things with an `id`, and as many roles `R0`, `R1`, ... between things.
fn vocabulary(size: usize) -> String {
    let pair = |place| format!("entity C{place} isa Thing;\nrelationship R{place}(subject: Thing, object: Thing);\n");
    format!("entity Thing {{ id: text, key (id) }};\n{}", (0..size).map(pair).collect::<String>())
}

/// Sources under 200 assertions that invent objects. The target's last two steps may end in invented ones.
fn existential_model(sources: usize) -> String {
    const SIZE: usize = 50;
    let mut random = Rng::with_seed(1);
    let mut pick = || random.usize(..SIZE);
    let mut text = vocabulary(SIZE);
    for rule in 0..200 {
        let class = rule % SIZE;
        let (role, filler) = if rule < SIZE { (class, (class + 1) % SIZE) } else { (pick(), pick()) };
        text += &format!("assert C{class}(x) -> R{role}(x, y), C{filler}(y);\n");
    }
    for source in 0..sources {
        let (subject, role, object) = (pick(), source % SIZE, pick());
        text +=
            &format!("source s{source}(a, b) :- C{subject}(x) {{ id: a }}, R{role}(x, y), C{object}(y) {{ id: b }};\n");
    }
    text + "target q(a, b) :- id(x, a), R0(x, y), id(y, b), R1(y, z), R2(z, _);\n"
}

/// 100 axioms: hierarchies of classes and roles, domains, ranges, inverses, existentials, and `R1` is transitive.
fn ontology_model() -> String {
    const SIZE: usize = 34;
    let mut random = Rng::with_seed(1);
    let mut text = vocabulary(SIZE) + "assert R1(x, y), R1(y, z) -> R1(x, z);\n";
    for place in 1..SIZE {
        let (parent, other) = ((place - 1) / 2, random.usize(..SIZE));
        text += &format!("assert C{place}(x) -> C{parent}(x);\nassert R{place}(x, y) -> R{parent}(x, y);\n");
        text += &match place % 4 {
            0 => format!("assert R{place}(x, _) -> C{other}(x);\n"),
            1 => format!("assert R{place}(_, y) -> C{other}(y);\n"),
            2 => format!("assert R{place}(x, y) -> R{other}(y, x);\n"),
            // An existential under the transitive role would be an endless cycle, which is refused.
            _ => format!("assert C{place}(x) -> R2(x, _);\n"),
        };
    }
    for place in 0..SIZE {
        text += &format!("source members{place}(id) :- C{place}(x) {{ id }};\n");
        text += &format!("source pairs{place}(a, b) :- R{place}(x, y), id(x, a), id(y, b);\n");
    }
    text + "target q(a, b) :- C1(x) { id: a }, R1(x, y), C2(y) { id: b }, R2(y, _);\n"
}
