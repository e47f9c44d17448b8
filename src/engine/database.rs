//! DataFusion, holding the stages as tables in memory.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::{Column, TableReference};
use datafusion::datasource::MemTable;
use datafusion::error::Result;
use datafusion::prelude::{DataFrame, Expr, SessionConfig, SessionContext};
use tokio::runtime::{Builder, Runtime};

use crate::base::Type;
use crate::plan::{Plan, Rel, StageId};
use crate::sql::{self, Dialect, Names};

use super::batch::{Batch, count_rows};
use super::emptiness::{Census, is_surely_empty};
use super::functions::{self, arrow_type};
use super::parallel::CORES;

/// DataFusion recurses over plans and expressions. Only the pages that it touches cost memory.
pub const STACK_BYTES: usize = 256 << 20;

/// A stage is dealt to the cores in slices of this many rows. A query over fewer is not worth splitting.
const SLICE_ROWS: usize = 8192;

/// Which rows a query gives, and in what order.
#[derive(Default)]
pub struct Order {
    /// The position of each column to sort by, and whether it descends. Nulls come last.
    pub keys: Vec<(usize, bool)>,
    pub limit: Option<usize>,
}

pub struct Database<'a> {
    plan: &'a Plan,
    names: Names,
    census: Vec<Census>,
    pub context: SessionContext,
    runtime: Runtime,
}

impl<'a> Database<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let mut config = SessionConfig::new();
        // These serve scans of files and nested values. Over flat tables in memory they only cost time.
        config.options_mut().set("datafusion.optimizer.enable_dynamic_filter_pushdown", "false")?;
        config.options_mut().optimizer.enable_leaf_expression_pushdown = false;
        let context = SessionContext::new_with_config(config);
        functions::register(&context);
        let runtime = Builder::new_multi_thread().worker_threads(*CORES).thread_stack_size(STACK_BYTES).build()?;
        Ok(Self { plan, names: Names::new(plan), census: vec![Census::default(); plan.stages.len()], context, runtime })
    }

    /// Replaces the stage's rows.
    pub fn store(&mut self, stage: StageId, batches: &[Batch]) -> Result<()> {
        let schema = self.schema(stage);
        let rows = count_rows(batches);
        let mut census = Census { rows, nulls: vec![0; schema.fields().len()] };
        let mut partitions = vec![Vec::new(); partitions_for(rows)];
        let mut dealt = 0;
        for batch in batches {
            let batch = conform(batch, &schema)?;
            census.nulls.iter_mut().zip(batch.columns()).for_each(|(nulls, column)| *nulls += column.null_count());
            for start in (0..batch.num_rows()).step_by(SLICE_ROWS) {
                let slice = batch.slice(start, SLICE_ROWS.min(batch.num_rows() - start));
                let partition = dealt * partitions.len() / rows;
                dealt += slice.num_rows();
                partitions[partition].push(slice);
            }
        }
        self.census[stage.index()] = census;
        self.discard(stage)?;
        self.context.register_table(self.table(stage), Arc::new(MemTable::try_new(schema, partitions)?)).map(drop)
    }

    pub fn discard(&self, stage: StageId) -> Result<()> {
        self.context.deregister_table(self.table(stage)).map(drop)
    }

    pub fn rows(&self, rel: &Rel, order: &Order) -> Result<Vec<Batch>> {
        if is_surely_empty(rel, &self.census) {
            return Ok(Vec::new());
        }
        let mut frame = self.frame(rel)?;
        if !order.keys.is_empty() {
            let column = |position| Expr::Column(Column::from(frame.schema().qualified_field(position)));
            let keys = order.keys.iter().map(|&(position, descending)| column(position).sort(!descending, false));
            let keys = keys.collect();
            frame = frame.sort(keys)?;
        }
        if order.limit.is_some() {
            frame = frame.limit(0, order.limit)?;
        }
        let schema = schema(std::iter::repeat(""), rel.columns().iter().map(|column| column.ty));
        let batches = self.runtime.block_on(frame.collect())?;
        batches.iter().map(|batch| Ok(conform(batch.columns(), &schema)?.into_parts().1)).collect()
    }

    pub fn count(&self, rel: &Rel) -> Result<usize> {
        match rel {
            Rel::Scan(stage, _) => Ok(self.census[stage.index()].rows),
            Rel::Project(input, _) => self.count(input),
            _ if is_surely_empty(rel, &self.census) => Ok(0),
            _ => self.runtime.block_on(self.frame(rel)?.count()),
        }
    }

    fn frame(&self, rel: &Rel) -> Result<DataFrame> {
        let rows = rel.stages().iter().map(|stage| self.census[stage.index()].rows).sum();
        self.context.state_ref().write().config_mut().options_mut().execution.target_partitions = partitions_for(rows);
        self.runtime.block_on(self.context.sql(&sql::query(self.plan, &self.names, rel, Dialect::Embedded)))
    }

    fn table(&self, stage: StageId) -> TableReference {
        TableReference::bare(self.names.stage(stage))
    }

    fn schema(&self, stage: StageId) -> SchemaRef {
        let types = self.plan.stages[stage].columns.iter().map(|(_, ty)| *ty);
        schema(self.names.columns(stage).iter().map(String::as_str), types)
    }
}

fn partitions_for(rows: usize) -> usize {
    if rows > SLICE_ROWS { *CORES } else { 1 }
}

/// With no types, it has the dummy column that SQL needs.
fn schema<'a>(names: impl Iterator<Item = &'a str>, types: impl Iterator<Item = Type>) -> SchemaRef {
    let mut types: Vec<DataType> = types.map(arrow_type).collect();
    if types.is_empty() {
        types.push(DataType::Int64);
    }
    Arc::new(Schema::new(names.zip(types).map(|(name, ty)| Field::new(name, ty, true)).collect::<Vec<_>>()))
}

/// Casts the columns to the schema's types. A dummy column after them is left out.
fn conform(columns: &[ArrayRef], schema: &SchemaRef) -> Result<RecordBatch> {
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    let cast = columns.iter().zip(schema.fields()).map(|(column, field)| {
        if column.data_type() == field.data_type() {
            Ok(column.clone())
        } else {
            cast_with_options(column, field.data_type(), &strict)
        }
    });
    Ok(RecordBatch::try_new(schema.clone(), cast.collect::<Result<_, _>>()?)?)
}
