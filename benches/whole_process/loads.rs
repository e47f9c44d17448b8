//! Cases that go from CSV to CSV. Each generator also writes the rows that the load must give.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;

use crate::case::{Case, Outcome, Scale};

pub fn cases(scale: Scale) -> Vec<Case> {
    let orders = scale.sizes(6000, &[600_000, 6_000_000]).into_iter().map(|rows| load("orders", rows, write_orders));
    let accounts = scale.sizes(5000, &[1_000_000, 10_000_000]).into_iter();
    orders.chain(accounts.map(|rows| load("accounts", rows, write_accounts))).collect()
}

fn load(name: &str, rows: usize, write: fn(&Path, usize) -> Outcome) -> Case {
    Case {
        name: format!("{name}-{rows}"),
        prepare: Box::new(move |folder| {
            fs::create_dir_all(folder.join("expected"))?;
            write(folder, rows)?;
            Ok(vec!["run".into(), folder.into(), "--out".into(), folder.join("out").into()])
        }),
        check: Box::new(check_tables),
    }
}

fn check_tables(folder: &Path) -> Outcome<String> {
    let mut rows = 0;
    for file in fs::read_dir(folder.join("expected"))? {
        let file = file?;
        let wanted = fs::read_to_string(file.path())?;
        let written = fs::read_to_string(folder.join("out").join(file.file_name()))?;
        if !wanted.lines().sorted_unstable().eq(written.lines().sorted_unstable()) {
            return Err(format!("the output differs from {}", file.path().display()).into());
        }
        rows += wanted.lines().count() - 1;
    }
    Ok(format!("{rows} rows, all as expected"))
}

fn write_table(path: &Path, header: &str, rows: impl Iterator<Item = String>) -> Outcome {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "{header}")?;
    for row in rows {
        writeln!(file, "{row}")?;
    }
    Ok(file.flush()?)
}

/// So that no file is sorted by its key.
fn shuffled(numbers: impl Iterator<Item = usize>, random: &mut Rng) -> Vec<usize> {
    let mut numbers = numbers.collect_vec();
    random.shuffle(&mut numbers);
    numbers
}

const ORDERS: &str = "\
domain Euro: decimal(18, 2);
domain Usd: decimal(18, 2);
entity Customer { no: integer, name: text, city: text, seen: date, key (no) };
entity Order { no: integer, customer: Customer, amount: Euro, key (no) };

source crm(no, name, city, seen) :- Customer(c) { no, name, city, seen };
source web(no, name, city, seen) :- Customer(c) { no, name, city, seen };
source eu(no, customer, amount) :- Order(o) { no, customer: c, amount }, Customer(c) { no: customer };
source us(no, customer, amount :: Usd) :- Order(o) { no, customer: c, amount }, Customer(c) { no: customer };

convert usd_to_euro([u :: Usd], [e :: Euro]) through u * 0.9;
reconcile Customer.city by latest(seen), prefer(crm, web);

target customers(no, name, city) :- Customer(c) { no, name, city } | key(no);
target sales(no, orders :: integer = count(o), revenue :: Euro = sum(amount))
  :- Order(o) { customer: c, amount }, Customer(c) { no };
";

/// What one list says of a customer.
#[derive(Clone, Copy)]
struct Sighting {
    city: u16,
    day: u8,
}

/// A sixth of the rows are in two customer lists that share half of theirs. The rest are in two order lists that share
/// a tenth.
fn write_orders(folder: &Path, rows: usize) -> Outcome {
    fs::write(folder.join("model.med"), ORDERS)?;
    let mut random = Rng::with_seed(1);
    let customers = write_customers(folder, rows / 12, &mut random)?;

    let listed = rows * 5 / 12;
    let first_in_dollars = listed - listed / 10;
    let order = |_| (random.usize(..customers), random.u64(100..100_000));
    let orders = (0..first_in_dollars + listed).map(order).collect_vec();
    let in_euros = |cents: u64| (cents * 9 + 5) / 10;
    let money = |cents: u64| format!("{}.{:02}", cents / 100, cents % 100);
    let row = |no: usize, cents| format!("{no},{},{}", orders[no].0, money(cents));
    let europe = shuffled(0..listed, &mut random).into_iter().map(|no| row(no, in_euros(orders[no].1)));
    write_table(&folder.join("eu.csv"), "no,customer,amount", europe)?;
    let america = shuffled(first_in_dollars..orders.len(), &mut random).into_iter().map(|no| row(no, orders[no].1));
    write_table(&folder.join("us.csv"), "no,customer,amount", america)?;

    let by_customer = orders.iter().map(|&(customer, cents)| (customer, in_euros(cents))).into_grouping_map();
    let totals = by_customer.fold((0, 0), |(count, sum), _, cents| (count + 1, sum + cents));
    let sales = totals.into_iter().sorted().map(|(no, (count, sum))| format!("{no},{count},{}", money(sum)));
    write_table(&folder.join("expected/sales.csv"), "no,orders,revenue", sales)
}

/// Gives the number of customers.
fn write_customers(folder: &Path, listed: usize, random: &mut Rng) -> Outcome<usize> {
    let customers = listed + listed / 2;
    let mut winners: Vec<Option<Sighting>> = vec![None; customers];
    // The preferred list comes first, and keeps a tie.
    for (file, first) in [("crm.csv", 0), ("web.csv", listed / 2)] {
        let rows = shuffled(first..first + listed, random).into_iter().map(|no| {
            let sighting = Sighting { city: random.u16(..1000), day: random.u8(1..=28) };
            winners[no] = winners[no].filter(|winner| winner.day >= sighting.day).or(Some(sighting));
            format!("{no},Customer {no},City {},2025-02-{:02}", sighting.city, sighting.day)
        });
        write_table(&folder.join(file), "no,name,city,seen", rows)?;
    }
    let rows = winners.iter().flatten().enumerate().map(|(no, last)| format!("{no},Customer {no},City {}", last.city));
    write_table(&folder.join("expected/customers.csv"), "no,name,city", rows)?;
    Ok(customers)
}

const ACCOUNTS: &str = "\
entity Person {
  account: many integer, email: many text, phone: many text, first: integer,
  key (account), key (email), key (phone),
};

source logins(account, email, phone) :- Person(p) { account, first: account, email?, phone? };

reconcile Person.first by min;

target owners(account, first) :- Person(p) { account, first };
";

/// One person's accounts form a chain of 10,000 steps; the others have one to five. Each step is a shared email or a
/// shared phone, in turn.
fn write_accounts(folder: &Path, rows: usize) -> Outcome {
    fs::write(folder.join("model.med"), ACCOUNTS)?;
    let mut random = Rng::with_seed(1);
    let accounts = shuffled(0..rows, &mut random);
    let mut starts = BTreeSet::from([0, rows]);
    let mut start = 10_001.min(rows / 2);
    while start < rows {
        starts.insert(start);
        start += random.usize(1..=5);
    }
    let people = || starts.iter().copied().tuple_windows().map(|(start, end)| start..end);

    let person_at = people().flat_map(|places| places.clone().map(move |_| places.start)).collect_vec();
    let logins = shuffled(0..rows, &mut random).into_iter().map(|place| {
        let (person, step) = (person_at[place], place - person_at[place]);
        // A first account's phone would link nothing, so it has none.
        let phone = if step == 0 { String::new() } else { format!("+{person}-{}", step.div_ceil(2)) };
        format!("{},u{person}.{}@example.com,{phone}", accounts[place], step / 2)
    });
    write_table(&folder.join("logins.csv"), "account,email,phone", logins)?;

    let owners = people().flat_map(|places| {
        let own = &accounts[places];
        own.iter().cartesian_product(own.iter().min()).map(|(account, first)| format!("{account},{first}"))
    });
    write_table(&folder.join("expected/owners.csv"), "account,first", owners)
}
