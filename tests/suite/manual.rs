//! The transcripts in the manual are what the program prints. `INSTA_UPDATE=always` renews them.

use std::fs;
use std::path::Path;

use regex::{Captures, Regex};
use walkdir::WalkDir;

use crate::support::{folder_with, in_repository, mediant};

#[test]
fn every_transcript_in_the_manual_is_real() {
    // A block after "Write `file`:" or "Add to `file`:" is typed into that file.
    let blocks = Regex::new(r"(?ms)(?:^(Write|Add to) `([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```").unwrap();
    for page in ["docs/tutorial.md", "docs/design.md", "docs/commands.md"] {
        let folder = folder_with(&[]);
        copy_models(folder.path());
        let shown = fs::read_to_string(in_repository(page)).unwrap();
        assert!(shown.contains("```console"), "{page} shows no transcript");
        let real = blocks.replace_all(&shown, |block: &Captures| follow(block, folder.path()));
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            fs::write(in_repository(page), real.as_bytes()).unwrap();
        } else {
            assert_eq!(real, shown, "{page} is out of date");
        }
    }
}

/// Does what the block tells the reader to do, and returns it as it should read.
fn follow(block: &Captures, folder: &Path) -> String {
    if let (Some(verb), Some(file)) = (block.get(1), block.get(2)) {
        let path = folder.join(file.as_str());
        let before = if verb.as_str() == "Write" { String::new() } else { fs::read_to_string(&path).unwrap() };
        write(&path, (before + &block[4]).as_bytes());
    }
    if &block[3] != "console" {
        return block[0].to_owned();
    }
    let run = |line: &str| match line.split_once(' ').unwrap() {
        ("cat", file) => fs::read_to_string(folder.join(file)).unwrap(),
        (_, arguments) => {
            let outcome = mediant(folder, arguments);
            outcome.stderr + &outcome.stdout
        }
    };
    let lines = block[4].lines().filter_map(|line| line.strip_prefix("$ "));
    format!("```console\n{}```", lines.map(|line| format!("$ {line}\n{}", run(line))).collect::<String>())
}

fn copy_models(folder: &Path) {
    for file in WalkDir::new(in_repository("models")).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let copy = folder.join(file.path().strip_prefix(in_repository("")).unwrap());
        write(&copy, &fs::read(file.path()).unwrap());
    }
}

fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}
