//! A table's cells, placed in rows and columns.

use std::ops::Range;

use crate::html::dom::{Element, NodeId, Tag};
use crate::markdown::inline::is_blank;
use crate::markdown::walk::Walk;

/// The widest span honoured. Only columns in which a cell starts are written, so a span costs nothing beyond this.
const MAX_COLSPAN: i64 = 128;
/// The most rows times columns. A larger table is written as a line for each row.
pub(crate) const MAX_TABLE_CELLS: usize = 1_000_000;
/// The same for each real cell: beyond it a table is nearly all padding.
const MAX_SLOTS_PER_CELL: usize = 32;

pub(crate) struct Cell<'a> {
    pub(crate) element: Element<'a>,
    pub(crate) is_header: bool,
    pub(crate) column: usize,
}

pub(crate) struct Row {
    pub(crate) cells: Range<usize>,
    /// Its `thead`, `tbody` or `tfoot`.
    pub(crate) section: (Tag, NodeId),
}

#[derive(Default)]
pub(crate) struct Grid<'a> {
    pub(crate) rows: Vec<Row>,
    pub(crate) cells: Vec<Cell<'a>>,
    /// The caption, and anything else outside the cells. Browsers show it before the table.
    pub(crate) outside: Vec<NodeId>,
}

impl<'a> Grid<'a> {
    pub(crate) fn read(walk: &mut Walk<'a>, table: Element<'a>) -> Self {
        let mut grid = Self::default();
        grid.gather(walk, table, (Tag::Tbody, table.id));
        grid.rows.sort_by_key(|row| match row.section.0 {
            Tag::Thead => 0,
            Tag::Tfoot => 2,
            _ => 1,
        });
        grid
    }

    /// Cells that follow each other under `parent` are a row, whether or not it is a `tr`.
    fn gather(&mut self, walk: &mut Walk<'a>, parent: Element<'a>, section: (Tag, NodeId)) {
        let mut in_row = false;
        for id in parent.child_ids() {
            let element = walk.job.tree.element(id);
            let has_role = |tag: &Tag| matches!(tag, Tag::Div | Tag::Span | Tag::Other);
            match walk.written_as(id).map(|tag| table_part(element).filter(|_| has_role(&tag)).unwrap_or(tag)) {
                Some(Tag::Text) if is_blank(walk.job.tree.text(id)) => {}
                Some(Tag::Colgroup | Tag::Col) => {}
                Some(tag) if tag == Tag::Tr || tag.is_table_section() => {
                    let rows = self.rows.len();
                    self.gather(walk, element, if tag == Tag::Tr { section } else { (tag, id) });
                    // A row with no cell of its own still uses up the spans that cross it.
                    if tag == Tag::Tr && self.rows.len() == rows {
                        self.rows.push(Row { cells: 0..0, section });
                    }
                    in_row = false;
                }
                // A cell that is left out keeps its place, or the rest of its row would shift.
                tag if tag.or(table_part(element)).unwrap_or(element.tag()).is_cell() => {
                    if !std::mem::replace(&mut in_row, true) {
                        self.rows.push(Row { cells: self.cells.len()..0, section });
                    }
                    self.cells.push(Cell { element, is_header: tag == Some(Tag::Th), column: 0 });
                    if let Some(row) = self.rows.last_mut() {
                        row.cells.end = self.cells.len();
                    }
                }
                Some(_) => self.outside.push(id),
                None => {}
            }
        }
    }

    pub(crate) fn cells(&self, row: &Row) -> &[Cell<'a>] {
        &self.cells[row.cells.clone()]
    }

    /// Gives each cell its column, and returns how many there are; `None` if the grid would be too large.
    pub(crate) fn place(&mut self) -> Option<usize> {
        let slots = MAX_TABLE_CELLS.min(4096 + self.cells.len() * MAX_SLOTS_PER_CELL);
        // For each column, the row up to which a cell from above covers it.
        let mut covered: Vec<usize> = Vec::new();
        let mut work = 0;
        for (index, row) in self.rows.iter().enumerate() {
            if index > 0 && self.rows[index - 1].section != row.section {
                covered.clear();
            }
            let mut column = 0;
            for cell in &mut self.cells[row.cells.clone()] {
                let skipped = covered.iter().skip(column).take_while(|&&until| until > index).count();
                cell.column = column + skipped;
                column = cell.column + cell.element.integer("colspan").unwrap_or(1).clamp(1, MAX_COLSPAN) as usize;
                let until = match cell.element.integer("rowspan") {
                    Some(0) => usize::MAX,
                    Some(rows @ 2..) => index + rows.min(i64::from(u16::MAX)) as usize,
                    _ => 0,
                };
                work += skipped;
                if until > 0 {
                    work += column - cell.column.min(covered.len());
                    covered.resize(covered.len().max(column), 0);
                    covered[cell.column..column].iter_mut().for_each(|slot| *slot = until.max(*slot));
                }
                if work > slots {
                    return None;
                }
            }
        }
        let mut used: Vec<usize> = self.cells.iter().map(|cell| cell.column).collect();
        used.sort_unstable();
        used.dedup();
        for cell in &mut self.cells {
            cell.column = used.partition_point(|&column| column < cell.column);
        }
        (used.len().saturating_mul(self.rows.len()) <= slots).then_some(used.len())
    }
}

/// The part of a table that an element's role makes it.
pub(crate) fn table_part(element: Element<'_>) -> Option<Tag> {
    match element.role() {
        "rowgroup" => Some(Tag::Tbody),
        "row" => Some(Tag::Tr),
        "cell" | "gridcell" => Some(Tag::Td),
        "columnheader" | "rowheader" => Some(Tag::Th),
        _ => None,
    }
}
