//! Supplies a conversion as a Rust function, and runs a load with it.
//!
//!     cargo run --example external_conversion

use std::error::Error;
use std::fs;

use mediant::{Project, RunOptions, Value};

const MODEL: &str = "
domain Hex: text;
domain Serial: integer;
entity Device { serial: Serial, owner: text, room: text, key (serial) };

source owners(serial, owner) :- Device(d) { serial, owner };
source scans(serial :: Hex, room) :- Device(d) { serial, room };

convert hex_to_serial([h :: Hex], [s :: Serial]) through external parse_hex;

target devices(serial, owner, room) :- Device(d) { serial, owner, room };
";

/// Null says that a value cannot be converted, and the load then fails with the rows that hold it.
fn parse_hex(inputs: &[Value]) -> Result<Vec<Value>, String> {
    match inputs {
        [Value::Text(digits)] => Ok(vec![i64::from_str_radix(digits, 16).map_or(Value::Null, Value::Integer)]),
        _ => Err("it takes one text".to_owned()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("owners.csv"), "serial,owner\n255,Ada\n4096,Grace\n")?;
    fs::write(folder.path().join("scans.csv"), "serial,room\nff,Lab\n1000,Library\n")?;

    // The data files are found beside the path that the model is given.
    let project = Project::from_text(folder.path().join("devices.med"), MODEL)?;
    let options = RunOptions::new(folder.path().join("out")).external("parse_hex", parse_hex);
    let report = project.run(&["devices"], &options)?;

    println!("{report}");
    for output in &report.outputs {
        print!("{}", fs::read_to_string(&output.path)?);
    }
    Ok(())
}
