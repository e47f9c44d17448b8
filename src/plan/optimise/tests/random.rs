//! Random plans over small tables with nulls and duplicates.

use itertools::Itertools;
use quickcheck::{Arbitrary, Gen, QuickCheck};

use crate::base::{Expr, Op, Type};
use crate::plan::{JoinKind, Rel, SortKey, StageId, Summary, Window, optimise};

use super::sketch::{Sketch, cells, equal, plus};

/// Joins of joins would soon have too many rows for the interpreter.
const MOST_ROWS: usize = 16;

#[test]
fn optimising_changes_no_bag_of_rows() {
    let property: fn(Sketch) = |sketch| drop(sketch.optimised());
    QuickCheck::new().rng(Gen::from_size_and_seed(4, 1)).tests(600).quickcheck(property);
}

#[test]
fn optimising_gives_the_same_plan_every_time() {
    let text = |sketch: &Sketch| format!("{:?}", optimise(sketch.plan.clone()));
    let mut random = Gen::from_size_and_seed(4, 2);
    for sketch in (0..40).map(|_| Sketch::arbitrary(&mut random)) {
        assert_eq!(text(&sketch), text(&sketch));
    }
}

impl Arbitrary for Sketch {
    fn arbitrary(random: &mut Gen) -> Self {
        let mut maker = Maker { random, sketch: Sketch::default() };
        for _ in 0..2 {
            let rows = (0..maker.below(6)).map(|_| [maker.below(4) as i64, maker.below(3) as i64]).collect_vec();
            maker.sketch.read(&rows);
        }
        for _ in 0..maker.below(3) {
            let rel = maker.rel(2);
            maker.sketch.define(rel);
        }
        let (faults, rows) = (maker.rel(2), maker.rel(maker.random.size()));
        maker.sketch.check("fault", faults, None);
        maker.sketch.publish(rows);
        maker.sketch
    }
}

/// Every column that it makes is an integer.
struct Maker<'a> {
    random: &'a mut Gen,
    sketch: Sketch,
}

impl Maker<'_> {
    fn below(&mut self, bound: usize) -> usize {
        *self.random.choose(&(0..bound).collect_vec()).unwrap()
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        self.random.choose(options).unwrap().clone()
    }

    fn some(&mut self, columns: &[Expr]) -> Vec<Expr> {
        (0..self.below(3)).map(|_| self.pick(columns)).unique().collect()
    }

    fn rel(&mut self, depth: usize) -> Rel {
        if depth == 0 {
            let stage = StageId::new(self.below(self.sketch.plan.stages.len()));
            return self.sketch.scan(stage);
        }
        let input = self.rel(depth - 1);
        let rel = self.operator(input.clone(), depth);
        if self.sketch.count_rows(&rel) <= MOST_ROWS { rel } else { input }
    }

    fn operator(&mut self, input: Rel, depth: usize) -> Rel {
        let columns = cells(&input);
        match self.below(24) {
            0..=3 => input.filter(self.condition(&columns, 2)),
            4..=7 => self.projection(input),
            8..=10 => {
                let right = self.rel(depth / 2);
                self.join(input, right)
            }
            11..=13 => self.self_join(input),
            14..=16 => self.union(input),
            17..=18 => input.distinct(),
            19..=20 => self.group(input),
            21 => {
                let (peers, order) = (self.some(&columns), self.order(&columns));
                let window = self.pick(&[Window::Count(peers.clone()), Window::Rank(peers, order)]);
                Rel::Window(Box::new(input), vec![(self.sketch.var(), window)])
            }
            22 => {
                let (part, text) = (self.sketch.var(), plus(&self.pick(&columns), &Expr::integer(200)));
                let split = Rel::Split(Box::new(input), part, text.cast(Type::Text), "0".into());
                self.sketch.select(split, [Expr::Var(part, Type::Text).cast(Type::Integer), columns[0].clone()])
            }
            _ => self.pick(&[Rel::Empty(input.columns()), input]),
        }
    }

    fn projection(&mut self, input: Rel) -> Rel {
        let columns = cells(&input);
        let cells = (0..=self.below(3)).map(|_| self.number(&columns, 2)).collect_vec();
        self.sketch.select(input, cells)
    }

    fn join(&mut self, left: Rel, right: Rel) -> Rel {
        let (ours, theirs) = (cells(&left), cells(&right));
        let (one, other) = if self.below(2) == 0 { (0, 0) } else { (self.below(ours.len()), self.below(theirs.len())) };
        let link = ours[one].clone().compare(self.pick(&[Op::Equal, Op::Equal, Op::Same]), theirs[other].clone());
        let more = self.condition(&[ours, theirs].concat(), 1);
        let on = self.pick(&[link.clone(), link.clone(), Expr::all([link, more.clone()]), more]);
        left.join(
            self.pick(&[JoinKind::Inner, JoinKind::Inner, JoinKind::Left, JoinKind::Semi, JoinKind::Anti]),
            right,
            on,
        )
    }

    fn self_join(&mut self, input: Rel) -> Rel {
        let copy = self.filtered(input.clone());
        let copy = self.sketch.select(copy, cells(&input));
        let mut left = self.filtered(input);
        if self.below(3) == 0 {
            let between = self.rel(0);
            left = if self.below(2) == 0 { self.join(left, between) } else { self.join(between, left) };
        }
        self.join(left, copy)
    }

    fn filtered(&mut self, input: Rel) -> Rel {
        let condition = self.condition(&cells(&input), 1);
        input.filter(self.pick(&[condition, Expr::TRUE]))
    }

    /// The inputs often have a part in common.
    fn union(&mut self, first: Rel) -> Rel {
        let second = match first.clone() {
            Rel::Join(kind, left, right, on) if self.below(2) == 0 => self.filtered(*left).join(kind, *right, on),
            Rel::Join(kind, left, right, on) => left.join(kind, self.filtered(*right), on),
            other if self.below(2) == 0 => self.filtered(other),
            _ => self.rel(1),
        };
        let width = first.columns().len().min(second.columns().len());
        let union = self.sketch.union(width, [first, second]);
        self.pick(&[union.clone().distinct(), union])
    }

    fn group(&mut self, input: Rel) -> Rel {
        let columns = cells(&input);
        let keys = self.some(&columns);
        let summaries = (0..self.below(3).max(usize::from(keys.is_empty()))).map(|_| self.summary(&columns));
        let summaries = summaries.collect_vec();
        self.sketch.group(input, &keys, summaries)
    }

    fn summary(&mut self, columns: &[Expr]) -> Summary {
        let expr = self.number(columns, 1);
        match self.below(7) {
            0 => Summary::Count(expr),
            1 => Summary::CountDistinct(expr),
            2 => Summary::Min(expr),
            3 => Summary::Max(expr),
            4 => Summary::Sum(expr, Type::Integer),
            5 => Summary::Avg(expr, Type::Integer),
            // The value itself breaks ties.
            _ => Summary::First(expr.clone(), [self.order(columns), self.order(&[expr])].concat()),
        }
    }

    fn order(&mut self, columns: &[Expr]) -> Vec<SortKey> {
        vec![SortKey { expr: self.pick(columns), descending: self.below(2) == 0 }]
    }

    fn number(&mut self, columns: &[Expr], depth: usize) -> Expr {
        let (op, mut args) = match self.below(if depth == 0 { 10 } else { 15 }) {
            0..=7 => return self.pick(columns),
            8 => return Expr::integer(self.below(3) as i64),
            9 => return self.pick(&[Expr::null(Type::Integer), Expr::integer(1)]),
            10..=11 => (Op::Case, vec![self.condition(columns, depth - 1)]),
            _ => (self.pick(&[Op::Add, Op::Remainder, Op::Coalesce, Op::NullIf, Op::Least]), Vec::new()),
        };
        args.extend([self.number(columns, depth - 1), self.number(columns, depth - 1)]);
        Expr::Call(op, args, Type::Integer)
    }

    fn condition(&mut self, columns: &[Expr], depth: usize) -> Expr {
        let (one, other) = (self.number(columns, depth.min(1)), self.number(columns, 0));
        match self.below(if depth == 0 { 6 } else { 10 }) {
            0 => one.null_test(),
            1..=2 => one.present(),
            3 => equal(&one, &other),
            4..=5 => one.compare(self.pick(&[Op::NotEqual, Op::LessOrEqual, Op::Same, Op::In]), other),
            6 => self.condition(columns, depth - 1).negated(),
            7 => self.condition(columns, depth - 1).untrue(),
            8 => Expr::all([self.condition(columns, depth - 1), self.condition(columns, depth - 1)]),
            _ => Expr::any([self.condition(columns, depth - 1), self.condition(columns, depth - 1)]),
        }
    }
}
