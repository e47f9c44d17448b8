//! From relational operators to as few `SELECT`s as give the same rows.

use hashbrown::HashSet;
use itertools::Itertools;

use super::names::{Namer, Names, column_names};
use super::tree::{Query, Select, Slot, Source};
use crate::base::{Expr, Map, Op, Type, Var};
use crate::plan::{Column, JoinKind, Plan, Rel, SortKey, Summary, Window};

/// `headings` name the columns of the result, if the plan's names should not.
pub fn lower(plan: &Plan, names: &Names, rel: &Rel, headings: Option<&[String]>) -> Query {
    let mut lowering = Lowering { plan, names, aliases: Namer::default(), slots: Vec::new(), with: Vec::new() };
    let columns = rel.columns();
    let headings = headings.map_or_else(|| lowering.headings(&columns), <[String]>::to_vec);
    let body = lowering.arms(rel, &columns, &headings);
    Query { slots: lowering.slots, with: lowering.with, body }
}

/// A `SELECT` that later operators may still add to.
#[derive(Default)]
struct Block {
    select: Select,
    /// The relation's columns, over slots.
    cells: Map<Var, Expr>,
    grouped: bool,
    windowed: bool,
}

impl Block {
    fn is_open(&self) -> bool {
        !self.grouped && !self.windowed && !self.select.distinct
    }

    fn resolve(&self, expr: &Expr) -> Expr {
        expr.substitute(&mut |var, _| self.cells[&var].clone())
    }

    /// Whether these uses of its columns would write some computation more than once.
    fn repeats(&self, uses: impl IntoIterator<Item = Var>) -> bool {
        let mut seen = HashSet::new();
        uses.into_iter().any(|var| self.computes(var) && !seen.insert(var))
    }

    fn computes(&self, var: Var) -> bool {
        matches!(self.cells.get(&var), Some(Expr::Call(..)))
    }

    fn computes_for(&self, expr: &Expr) -> bool {
        expr.vars().into_iter().any(|var| self.computes(var))
    }

    fn can_project(&self, cells: &[(Var, Expr)]) -> bool {
        let uses = || cells.iter().flat_map(|(_, expr)| expr.vars());
        // With no `GROUP BY`, only a summary among its columns makes a `SELECT` give one row.
        let ungroups = self.grouped && self.select.group_by.is_empty() && !uses().any(|var| varies(&self.cells[&var]));
        let is_plain = self.is_open() || cells.iter().all(|(_, expr)| takes_summaries(expr));
        is_plain && !ungroups && !self.select.distinct && !self.repeats(uses())
    }

    fn finish(mut self, columns: &[Column], headings: &[String]) -> Select {
        let cells = columns.iter().map(|column| self.cells[&column.var].clone()).chain([Expr::TRUE]);
        self.select.columns = headings.iter().cloned().zip(cells).collect();
        self.select
    }
}

struct Lowering<'a> {
    plan: &'a Plan,
    names: &'a Names,
    aliases: Namer,
    slots: Vec<Slot>,
    with: Vec<(String, Vec<Select>)>,
}

impl Lowering<'_> {
    fn arms(&mut self, rel: &Rel, columns: &[Column], headings: &[String]) -> Vec<Select> {
        match rel {
            Rel::Union(inputs) if !inputs.is_empty() => {
                inputs.iter().flat_map(|input| self.arms(input, columns, headings)).collect()
            }
            _ => vec![self.block(rel).finish(columns, headings)],
        }
    }

    fn block(&mut self, rel: &Rel) -> Block {
        match rel {
            Rel::Scan(stage, columns) => {
                let (table, names) = (self.names.stage(*stage), self.names.columns(*stage));
                let source = Source { table: table.to_owned(), alias: self.aliases.fresh(table) };
                self.scan(source, columns.iter().map(|(position, column)| (*column, &names[*position])))
            }
            Rel::Unit => Block::default(),
            Rel::Union(inputs) if !inputs.is_empty() => {
                let columns = rel.columns();
                let headings = self.headings(&columns);
                let arms = self.arms(rel, &columns, &headings);
                self.subquery("united", arms, &columns, &headings)
            }
            Rel::Empty(_) | Rel::Union(_) => Block {
                select: Select { filter: vec![Expr::FALSE], ..Select::default() },
                cells: rel.columns().into_iter().map(|column| (column.var, Expr::null(column.ty))).collect(),
                ..Block::default()
            },
            Rel::Filter(input, condition) => self.filter(input, condition),
            Rel::Project(input, cells) => self.project(input, cells),
            Rel::Join(kind, left, right, on) => self.join(*kind, left, right, on),
            Rel::Distinct(input) => {
                let mut block = self.block(input);
                block.select.distinct = true;
                block
            }
            Rel::Group(_, keys, summaries) if keys.is_empty() && summaries.is_empty() => Block::default(),
            Rel::Group(input, keys, summaries) => self.group(input, keys, summaries),
            Rel::Window(input, windows) => self.window(input, windows),
            Rel::Split(input, var, text, separator) => {
                // Beside `unnest`, DataFusion lets no column take the name that another had before.
                let mut block = self.block_with(input, |_| false);
                let part = self.slot(Slot::Part(block.resolve(text), separator.clone()), Type::Text);
                block.cells.insert(*var, part);
                self.wrap(block)
            }
        }
    }

    fn filter(&mut self, input: &Rel, condition: &Expr) -> Block {
        let mut block = self.block_with(input, |block| {
            !block.windowed && !block.computes_for(condition) && (!block.grouped || takes_summaries(condition))
        });
        let condition = block.resolve(condition);
        if block.grouped { &mut block.select.having } else { &mut block.select.filter }.push(condition);
        block
    }

    fn project(&mut self, input: &Rel, cells: &[(Var, Expr)]) -> Block {
        let block = self.block_with(input, |block| block.can_project(cells));
        Block { cells: cells.iter().map(|(var, expr)| (*var, block.resolve(expr))).collect(), ..block }
    }

    fn join(&mut self, kind: JoinKind, left: &Rel, right: &Rel, on: &Expr) -> Block {
        let joinable = |block: &Block| block.is_open() && block.select.from.is_some() && !block.computes_for(on);
        let mut block = self.block_with(left, joinable);
        // A left join must be able to make every column of its right side null.
        let right = self.block_with(right, |right| {
            let bare = kind != JoinKind::Left || right.cells.values().all(|cell| cell.as_var().is_some());
            joinable(right) && right.select.joins.is_empty() && bare
        });
        let width = block.cells.len();
        block.cells.extend(right.cells);
        let on = Expr::all([block.resolve(on)].into_iter().chain(right.select.filter));
        block.select.joins.extend(right.select.from.map(|source| (kind, source, on)));
        if matches!(kind, JoinKind::Semi | JoinKind::Anti) {
            block.cells.truncate(width);
        }
        block
    }

    fn group(&mut self, input: &Rel, keys: &[Column], summaries: &[(Var, Summary)]) -> Block {
        let uses = summaries.iter().flat_map(|(_, summary)| summary_vars(summary));
        let mut block = self.block_with(input, |block| {
            block.is_open() && keys.iter().all(|key| block.cells[&key.var].as_var().is_some()) && !block.repeats(uses)
        });
        let mut cells: Map<Var, Expr> = keys.iter().map(|key| (key.var, block.resolve(&key.expr()))).collect();
        block.select.group_by = cells.values().unique().cloned().collect();
        for (var, summary) in summaries {
            let resolved = map_summary(summary, &mut |expr| block.resolve(expr));
            cells.insert(*var, self.slot(Slot::Summary(resolved), summary.ty()));
        }
        Block { cells, grouped: true, ..block }
    }

    fn window(&mut self, input: &Rel, windows: &[(Var, Window)]) -> Block {
        let mut block =
            self.block_with(input, |block| block.is_open() && !block.cells.keys().any(|var| block.computes(*var)));
        for (var, window) in windows {
            let partition =
                |exprs: &[Expr]| exprs.iter().map(|expr| block.resolve(expr)).filter(varies).unique().collect();
            let window = match window {
                Window::Count(exprs) => Window::Count(partition(exprs)),
                Window::Rank(exprs, keys) => {
                    Window::Rank(partition(exprs), map_keys(keys, &mut |key| block.resolve(key)))
                }
            };
            let all_tie = matches!(&window, Window::Rank(_, keys) if keys.is_empty());
            let cell = if all_tie { Expr::integer(1) } else { self.slot(Slot::Window(window), Type::Integer) };
            block.cells.insert(*var, cell);
        }
        Block { windowed: true, ..block }
    }

    /// The relation's own block if that passes the test, else a new one that reads it.
    fn block_with(&mut self, rel: &Rel, test: impl FnOnce(&Block) -> bool) -> Block {
        let block = self.block(rel);
        if test(&block) { block } else { self.wrap(block) }
    }

    fn wrap(&mut self, block: Block) -> Block {
        let columns = block.cells.iter().map(|(var, cell)| Column { var: *var, ty: cell.ty() }).collect_vec();
        let headings = self.headings(&columns);
        let wish = match &block {
            Block { grouped: true, .. } => "grouped",
            Block { windowed: true, .. } => "ranked",
            _ if block.select.distinct => "deduplicated",
            _ if !block.select.joins.is_empty() => "joined",
            _ => "selected",
        };
        self.subquery(wish, vec![block.finish(&columns, &headings)], &columns, &headings)
    }

    fn subquery(&mut self, wish: &str, arms: Vec<Select>, columns: &[Column], headings: &[String]) -> Block {
        let table = self.names.beside(&mut self.aliases, wish);
        self.with.push((table.clone(), arms));
        self.scan(Source { alias: table.clone(), table }, columns.iter().copied().zip(headings))
    }

    fn scan<'n>(&mut self, source: Source, columns: impl Iterator<Item = (Column, &'n String)>) -> Block {
        let mut slots = Map::default();
        let cells = columns.map(|(column, name)| {
            let slot = || self.slot(Slot::Column { alias: source.alias.clone(), name: name.clone() }, column.ty);
            (column.var, slots.entry(name).or_insert_with(slot).clone())
        });
        Block { cells: cells.collect(), select: Select { from: Some(source), ..Select::default() }, ..Block::default() }
    }

    fn slot(&mut self, slot: Slot, ty: Type) -> Expr {
        self.slots.push(slot);
        Expr::Var(Var::new(self.slots.len() - 1), ty)
    }

    fn headings(&self, columns: &[Column]) -> Vec<String> {
        column_names(columns.iter().map(|column| self.plan.names.get(column.var.index()).map_or("", |name| name)))
    }
}

/// Whether it is plain SQL in every dialect, in which a summary or a window may stand for a column.
fn takes_summaries(expr: &Expr) -> bool {
    let Expr::Call(op, args, _) = expr else { return true };
    (!op.is_strict() || op.is_comparison() || *op == Op::Not) && args.iter().all(takes_summaries)
}

/// A constant neither parts nor orders rows, and SQL could take it for a column's position.
fn varies(expr: &Expr) -> bool {
    !expr.vars().is_empty()
}

fn map_keys(keys: &[SortKey], map: &mut impl FnMut(&Expr) -> Expr) -> Vec<SortKey> {
    let keys = keys.iter().map(|key| SortKey { expr: map(&key.expr), descending: key.descending });
    keys.filter(|key| varies(&key.expr)).unique_by(|key| key.expr.clone()).collect()
}

fn map_summary(summary: &Summary, map: &mut impl FnMut(&Expr) -> Expr) -> Summary {
    match summary {
        Summary::Count(expr) => Summary::Count(map(expr)),
        Summary::CountDistinct(expr) => Summary::CountDistinct(map(expr)),
        Summary::Min(expr) => Summary::Min(map(expr)),
        Summary::Max(expr) => Summary::Max(map(expr)),
        Summary::Sum(expr, ty) => Summary::Sum(map(expr), *ty),
        Summary::Avg(expr, ty) => Summary::Avg(map(expr), *ty),
        Summary::First(expr, keys) => match map_keys(keys, map) {
            keys if keys.is_empty() => Summary::Min(map(expr)),
            keys => Summary::First(map(expr), keys),
        },
    }
}

fn summary_vars(summary: &Summary) -> Vec<Var> {
    let mut vars = Vec::new();
    map_summary(summary, &mut |expr| {
        vars.extend(expr.vars());
        expr.clone()
    });
    vars
}
