//! Snapshots of what users read. After a deliberate change, `INSTA_UPDATE=always cargo test wording` renews them.

use insta::assert_snapshot;

use crate::support::{entries, file_name, in_repository, mediant};

#[test]
fn specs_of_the_models() {
    for model in entries(&in_repository("models")) {
        assert_snapshot!(format!("spec-{}", file_name(&model)), mediant(&model, "design .").success());
    }
}

#[cfg(feature = "engine")]
#[test]
fn failures_of_a_load() {
    use crate::support::{command, finish};

    let out = tempfile::TempDir::new().unwrap();
    for case in [
        "core-conflict-fails",
        "core-missing-conversion",
        "fault-bad-value",
        "fault-lookup-miss",
        "fault-lookup-twice",
        "fault-no-alternative",
        "fault-null-key",
        "fault-target-key",
    ] {
        let mut load = command(&in_repository("tests/cases").join(case), "run model.med --out");
        assert_snapshot!(case, finish(load.arg(out.path())).failure(1));
    }
}
