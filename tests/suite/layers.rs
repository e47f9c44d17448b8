//! The architecture: imports go one way, and few modules touch files.

use std::fs;

use itertools::Itertools;
use regex::Regex;
use walkdir::WalkDir;

use crate::support::in_repository;

const LAYERS: [&str; 12] =
    ["base", "syntax", "model", "logic", "reason", "rewrite", "mediator", "plan", "sql", "engine", "project", "cli"];

const MAY_TOUCH_FILES: [&str; 3] = ["engine/", "project/files.rs", "cli/"];

struct Module {
    /// Under `src`.
    path: String,
    /// Without its comments and unit tests, which may build their input with any layer.
    code: String,
}

fn modules() -> Vec<Module> {
    let root = in_repository("src");
    let files =
        WalkDir::new(&root).min_depth(2).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let module = |file: std::path::PathBuf| {
        let path = file.strip_prefix(&root).unwrap().iter().map(|part| part.to_str().unwrap()).join("/");
        (path.ends_with(".rs") && !path.contains("/tests") && !path.contains("/fixtures")).then(|| {
            let text = fs::read_to_string(&file).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            Module { path, code: lines.filter(|line| !line.trim_start().starts_with("//")).join("\n") }
        })
    };
    files.filter_map(module).collect()
}

fn rank(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|known| *known == layer)
}

#[test]
fn a_module_imports_only_from_earlier_layers() {
    let import = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let mut faults = Vec::new();
    for Module { path, code } in modules() {
        let own = path.split('/').next().and_then(rank).unwrap_or_else(|| panic!("{path} is in no known layer"));
        for (written, [name]) in import.captures_iter(&code).map(|found| found.extract()) {
            // What the crate's root exports belongs to the library's API.
            if rank(name).or(rank("project")) > Some(own) {
                faults.push(format!("{path}: {written}"));
            }
        }
        let depth = path.trim_end_matches("/mod.rs").split('/').count();
        if code.contains(&"super::".repeat(depth)) {
            faults.push(format!("{path}: `super` leaves the layer"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn only_the_edges_touch_files() {
    let access = r"\bfs::|\bstd::(fs|net|process)\b|\b(walkdir|glob|tempfile)::";
    let probe = r"\.(exists|is_file|is_dir|read_dir|canonicalize)\(\)";
    let touch = Regex::new(&format!("{access}|{probe}")).unwrap();
    let (edges, inner): (Vec<_>, Vec<_>) = modules()
        .into_iter()
        .filter_map(|module| touch.is_match(&module.code).then_some(module.path))
        .partition(|path| MAY_TOUCH_FILES.iter().any(|edge| path.starts_with(edge)));
    assert!(edges.contains(&"project/files.rs".to_owned()), "the search is blind");
    assert!(inner.is_empty(), "{inner:#?}");
}
