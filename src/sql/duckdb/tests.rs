//! The shape of scripts, and what they refuse.

use crate::base::{DataFile, Diagnostic, Expr, Header, Name, Op, Type, Var};
use crate::plan::{Check, Column, Heading, Output, Plan, Rel, Stage, StageId, Step, Table, TableColumn};

const CENTS: Type = Type::Decimal { precision: 10, scale: 2 };

/// Reads a price, publishes what `compute` makes of it, and checks that it fits.
fn plan(compute: impl FnOnce(Expr) -> Expr) -> Plan {
    let columns: Vec<(Name, Type)> =
        vec![("row".into(), Type::Integer), ("Net \"price\"".into(), CENTS), ("misfit".into(), Type::Text)];
    let scan = Rel::Scan(StageId(0), (0..3).map(|at| (at, Column { var: Var::new(at), ty: columns[at].1 })).collect());
    let (folder, options, span) = Default::default();
    let price = TableColumn { name: columns[1].0.clone(), header: Header::Position(0), ty: CENTS, span };
    let file = DataFile { folder, candidates: Vec::new(), options, span };
    let rows = scan.clone().project(vec![(Var(3), compute(Expr::Var(Var(1), CENTS)))]);
    let check = Check {
        faults: scan.filter(Expr::Var(Var(2), Type::Text).present()),
        evidence: None,
        headings: vec![Heading::Place, Heading::Value("price".into()), Heading::Value("cause".into())],
        diagnostic: Diagnostic::error("a price doesn't fit"),
    };
    Plan {
        names: ["row", "price", "misfit", "price"].map(Into::into).into(),
        stages: vec![Stage { name: "Prices".into(), about: "Prices,\rDROP TABLE x;\nas read.".into(), columns }],
        steps: vec![
            Step::Read(StageId(0), Table { name: "shop.prices".into(), file, columns: vec![price] }),
            Step::Publish(Output { name: "prices".into(), columns: vec!["Third".into()], rows }),
            Step::Check(check),
        ],
    }
}

#[test]
fn a_script_reads_checks_and_only_then_publishes() {
    let third = |price| Expr::call(Op::Divide, vec![price, Expr::integer(3)]).unwrap().assign(CENTS).unwrap();
    insta::assert_snapshot!(super::script(&plan(third)).unwrap());
}

#[test]
fn what_cannot_be_exact_is_refused_by_name() {
    let matches_itself = |price: Expr| Expr::call(Op::RegexpLike, vec![price.cast(Type::Text); 2]).unwrap();
    let refusal = super::script(&plan(matches_itself)).unwrap_err();
    assert!(refusal.message.starts_with("DuckDB cannot express `regexp_like` with a pattern"), "{refusal:?}");
    assert_eq!(refusal.notes, ["needed for `prices`"]);

    let mut recursive = plan(|price| price);
    recursive.steps.push(Step::Repeat(vec![Step::Grow(StageId(0), Rel::Unit)]));
    assert_eq!(
        super::script(&recursive).unwrap_err().message,
        "DuckDB cannot express rules that repeat until they add no row"
    );
}
