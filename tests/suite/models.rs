//! The projects under `models/` do what their opening comments say.

use mediant::{Project, Verdict};

use crate::support::{entries, file_name, in_repository, mediant};

#[test]
fn every_model_is_free_of_warnings() {
    for model in entries(&in_repository("models")) {
        let outcome = mediant(&model, "check .");
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""), "{}", file_name(&model));
    }
}

#[test]
fn coverage_finds_the_day_between_its_sources() {
    let project = Project::open(in_repository("models/coverage")).unwrap();
    let (all, recent) = (project.mediator("invoices").unwrap(), project.mediator("recent_invoices").unwrap());
    assert_eq!(all.verdict, Verdict::Contained);
    assert_eq!(all.counterexample.unwrap().row[1], "date '2024-01-01'");
    assert_eq!((recent.verdict, recent.tables), (Verdict::Equivalent, vec!["live".to_owned()]));
}

#[cfg(feature = "engine")]
mod rows {
    use std::fs;

    use itertools::Itertools;
    use mediant::{Project, RunOptions};
    use tempfile::TempDir;

    use crate::support::in_repository;

    fn open(model: &str) -> Project {
        Project::open(in_repository("models").join(model)).unwrap()
    }

    /// `tables` has the lines of each target, indented at will.
    #[track_caller]
    fn assert_loads(project: &Project, tables: &[&str]) {
        let out = TempDir::new().unwrap();
        project.run(&[], &RunOptions::new(out.path())).unwrap();
        for (target, wanted) in project.targets().zip_eq(tables) {
            let written = fs::read_to_string(out.path().join(format!("{target}.csv"))).unwrap();
            assert_eq!(written.lines().collect_vec(), wanted.lines().map(str::trim).collect_vec(), "{target}");
        }
    }

    #[test]
    fn shop() {
        let customers = "email,no,name,country
            amara@example.net,1003,Amara Okafor,US
            ingrid@example.com,1001,Ingrid Solberg,NO
            kenji@example.org,,Kenji Mori,JP
            lena@example.com,1004,Lena Vogt,DE
            tomas@example.org,1002,Tomás Ferreira,US";
        let sales = "email,day,orders,revenue
            amara@example.net,2025-03-03,1,200.00
            amara@example.net,2025-03-05,1,32.41
            ingrid@example.com,2025-03-03,2,68.00
            kenji@example.org,2025-03-04,1,75.00
            lena@example.com,2025-03-03,2,85.00
            tomas@example.org,2025-03-04,1,120.90";
        assert_loads(&open("shop"), &[customers, sales]);
    }

    #[test]
    fn dwq_contracts() {
        let contracts = "S,I,C,P
            111,7,10,false
            222,8,10,true
            222,,10,true
            444,,20,true";
        assert_loads(&open("dwq-contracts"), &[contracts]);
    }

    #[test]
    fn dwq_schematic() {
        let prices = "day,no,price
            1999-06-13,v1,10.00
            1999-06-13,v3,3.50
            1999-06-13,v4,4.25
            1999-06-14,v2,51.65
            1999-06-14,v4,4.30";
        assert_loads(&open("dwq-schematic"), &[prices, "day,price\n1999-06-13,4.25\n1999-06-14,4.30"]);
    }

    #[test]
    fn people() {
        let records = "record,person,name
            M1,M1,Hannah Weiss
            M2,M1,Hannah Weiss
            M3,M3,Hannah Weiss
            M4,M4,Omar Haddad
            T1,M1,Hannah Weiss
            T2,M1,Hannah Weiss
            T3,M1,Hannah Weiss
            T4,M4,Omar Haddad
            T5,T5,Priya Nair";
        assert_loads(&open("people"), &[records]);
    }

    #[test]
    fn coverage() {
        let invoices = "no,day,total
            870,2023-11-17,310.00
            871,2023-12-31,95.50
            874,2024-01-02,1200.00
            990,2025-02-14,64.25";
        assert_loads(&open("coverage"), &[invoices, "no,total\n990,64.25"]);
    }

    #[test]
    fn hints_once_its_hint_is_pasted() {
        let (project, out) = (open("hints"), TempDir::new().unwrap());
        assert!(project.run(&[], &RunOptions::new(out.path())).is_err());

        let hint = project.mediator("parcels").unwrap().hints[0].declaration.replace("...", "a * 0.45359237");
        let path = in_repository("models/hints/model.med");
        let mended = Project::from_text(&path, fs::read_to_string(&path).unwrap() + &hint).unwrap();
        assert_loads(&mended, &["code,weight\nD-203,4.54\nD-204,1.59\nH-17,2.40\nH-18,0.75"]);
    }
}
