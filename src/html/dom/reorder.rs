//! Putting the arena back in document order, once, after the builder has moved nodes.
//!
//! The builder only appends. It moves a node by changing its `parent`, and siblings stand in the order of their ids,
//! except that misplaced content of a table stands before that table.

use super::tree::Record;
use super::{Tag, Tree};

/// A node that belongs just before a table.
pub(super) struct Fostered {
    pub(super) node: u32,
    pub(super) table: u32,
}

impl Tree {
    /// Sorts the nodes by their parents, and works out their other links again. `fostered` is in the order of its nodes.
    pub(super) fn reorder(&mut self, fostered: &[Fostered]) {
        let old = std::mem::take(&mut self.nodes);
        // Each node's children form a list from the last to the first, which is the order in which they are stacked.
        let mut last_child = vec![0; old.len()];
        let mut before = vec![0; old.len()];
        let mut fostered = fostered.iter().peekable();
        for (id, record) in (0..).zip(&old).skip(1) {
            // A fostered block may since have been moved again.
            let table = fostered.next_if(|it| it.node == id).map(|it| it.table as usize);
            before[id as usize] = match table.filter(|&table| old[table].parent == record.parent) {
                Some(table) => std::mem::replace(&mut before[table], id),
                None => std::mem::replace(&mut last_child[record.parent as usize], id),
            };
        }

        let mut nodes: Vec<Record> = Vec::with_capacity(old.len());
        // By new id, the last element that has been placed under each node.
        let mut last_element = vec![0; old.len()];
        let mut waiting = vec![(0, 0)];
        while let Some((id, parent)) = waiting.pop() {
            let new_id = nodes.len() as u32;
            let mut record = Record { parent, previous: 0, index: 0, end: new_id + 1, ..old[id as usize] };
            if record.tag != Tag::Text {
                record.previous = std::mem::replace(&mut last_element[parent as usize], new_id);
                if record.previous != 0 {
                    record.index = nodes[record.previous as usize].index + 1;
                }
            }
            nodes.push(record);
            let children = std::iter::successors(Some(last_child[id as usize]), |&child| Some(before[child as usize]));
            waiting.extend(children.take_while(|&child| child != 0).map(|child| (child, new_id)));
        }
        for id in (1..nodes.len()).rev() {
            let Record { parent, end, .. } = nodes[id];
            nodes[parent as usize].end = end.max(nodes[parent as usize].end);
        }
        self.nodes = nodes;
    }
}
