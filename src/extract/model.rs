//! The fitted model: two rounds of boosted trees. The second also sees what the first made of a
//! passage's neighbours, its containers and its repeats.
//!
//! Every level of a tree asks one question of all its nodes, so a leaf's index is a few comparisons
//! that run over many passages at once.

use super::Outline;
use super::features::{BATCH, Features};
use super::survey::Survey;

pub(super) const DEPTH: usize = 6;
pub(super) const LEAVES: usize = 1 << DEPTH;
/// A tree is stored as a column and a threshold for each level, then a signed byte for each leaf.
pub(super) const TREE_BYTES: usize = 2 * DEPTH + LEAVES;
/// Leaves are log odds in these units.
pub(super) const UNITS: f32 = 128.0;
/// The trees of the first round. The rest of the file is the second.
pub(super) const FIRST_TREES: usize = 64;

/// Fitted on the Web Content Extraction Benchmark by Murrough Foley, CC BY 4.0.
pub(super) const WEIGHTS: &[u8] = include_bytes!("weights.bin");

/// For each passage, the chance that it is main content.
pub(super) fn chances(weights: &[u8], survey: &Survey<'_>, outline: &Outline) -> Vec<f32> {
    let (first, second) = weights.split_at(weights.len().min(FIRST_TREES * TREE_BYTES));
    let mut features = Features::new(survey, outline);
    features.add_round(survey, &round(first, &features));
    round(second, &features)
}

pub(super) fn round(trees: &[u8], features: &Features) -> Vec<f32> {
    let mut sums = vec![0; features.stride()];
    for tree in trees.as_chunks().0 {
        add_tree(tree, features.cells(), &mut sums);
    }
    sums[..features.rows].iter().map(|&sum| chance(sum)).collect()
}

/// `cells` holds columns as long as `sums`.
pub(super) fn add_tree(tree: &[u8; TREE_BYTES], cells: &[u8], sums: &mut [i16]) {
    let stride = sums.len();
    let (levels, leaves) = tree.split_at(2 * DEPTH);
    let column =
        |level: usize| cells.get(usize::from(levels[2 * level]) * stride..).unwrap_or_default().as_chunks::<BATCH>().0;
    let columns: [_; DEPTH] = std::array::from_fn(column);
    for (batch, sums) in sums.as_chunks_mut::<BATCH>().0.iter_mut().enumerate() {
        let mut indices = [0u8; BATCH];
        for (level, column) in columns.iter().enumerate() {
            let threshold = levels[2 * level + 1];
            for (index, &step) in indices.iter_mut().zip(column.get(batch).unwrap_or(&[0; BATCH])) {
                *index = index.wrapping_add(*index).wrapping_add(u8::from(step > threshold));
            }
        }
        for (sum, index) in sums.iter_mut().zip(indices) {
            *sum = sum.wrapping_add(i16::from(leaves[usize::from(index) % LEAVES] as i8));
        }
    }
}

/// The logistic function, without `exp`, whose last digit differs between targets.
pub(super) fn chance(sum: i16) -> f32 {
    let x = f32::from(sum).abs() / UNITS;
    let odds = 1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 80.0))));
    (if sum < 0 { 1.0 } else { odds }) / (1.0 + odds)
}
