//! Seeded models of any size. The benchmark uses them too.

use fastrand::Rng;
use itertools::Itertools;

/// A target `wide` with 200 columns over the 20 sources `feed0` to `feed19`. Each has 30 columns and a key, and each
/// column is in three of them.
pub fn wide_model() -> String {
    let attributes = (0..200).map(|place| format!("a{place}?: text")).join(", ");
    let optional = |columns: &[String]| columns.iter().map(|column| format!("{column}?")).join(", ");
    let view = |kind: &str, name: &str, columns: &[String]| {
        format!("{kind} {name}(id, {}) :- Thing(t) {{ id, {} }};\n", columns.join(", "), optional(columns))
    };
    let columns = |first: usize, count: usize| (first..first + count).map(|at| format!("a{}", at % 200)).collect_vec();
    let feeds = (0..20).map(|feed| view("source", &format!("feed{feed}"), &columns(feed * 10, 30))).join("");
    let target = view("target", "wide", &columns(0, 200));
    format!("entity Thing {{ id: integer, {attributes}, key (id) }};\n{feeds}{target}")
}

/// How the atoms of a view join.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Each to the next.
    Chain,
    /// All on one variable.
    Star,
}

/// Conjunctive views, and a target `q`, over relationships of three roles.
pub struct Workload {
    pub shape: Shape,
    pub relationships: usize,
    pub views: usize,
    /// The most that a view has.
    pub view_atoms: usize,
    pub target_atoms: usize,
}

impl Workload {
    pub fn model(&self, seed: u64) -> String {
        let mut random = Rng::with_seed(seed);
        let relationship = |place| format!("relationship R{place}(a: text, b: text, c: text);\n");
        let mut text: String = (0..self.relationships).map(relationship).collect();
        for view in 0..self.views {
            let atoms = random.usize(1..=self.view_atoms);
            text += &format!("source v{view}{}", self.view(atoms, 0.75, &mut random));
        }
        text + "target q" + &self.view(self.target_atoms, 0.3, &mut random)
    }

    /// Columns and a body. Each variable is a column with the chance `exposure`.
    fn view(&self, atoms: usize, exposure: f64, random: &mut Rng) -> String {
        let atom = |place: usize| {
            let joined = match self.shape {
                Shape::Chain => place,
                Shape::Star => 0,
            };
            format!("R{}(x{joined}, x{}, y{place})", random.usize(..self.relationships), place + 1)
        };
        let body = (0..atoms).map(atom).join(", ");
        let variables = (0..=atoms).map(|place| format!("x{place}")).chain((0..atoms).map(|place| format!("y{place}")));
        let columns = variables.filter(|_| random.f64() < exposure).pad_using(1, |_| "x0".to_owned()).join(", ");
        format!("({columns}) :- {body};\n")
    }
}
