//! The tool that fits the model's weights, with the product's own survey and features.

mod boost;
mod corpus;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io, thread};

use super::features::Features;
use super::model::{FIRST_TREES, round};
use super::survey::Survey;
use super::{Effort, Extractor, Outline};
use crate::dom::{Shown, Tree};
use boost::Label;
use corpus::Labelled;

const SECOND_TREES: usize = 96;

struct Example<'a> {
    fold: usize,
    survey: Survey<'a>,
    outline: Outline,
    labels: Vec<Label>,
}

/// Fits on the labelled pages in `folder` and writes the weights to `output`.
///
/// With `folds`, it instead fits once without each fold, writes those weights to `output` with the
/// fold's number as extension, and prints the scores of the folds left out.
pub fn run(folder: &Path, output: &Path, folds: bool) -> io::Result<()> {
    let pages = corpus::read(folder)?;
    let extractor = Extractor::default();
    let mut examples = Vec::new();
    for (labelled, tree) in &pages {
        let Some(mask) = extractor.start(tree).visible(Effort::Normal, false) else { continue };
        let survey = Survey::new(tree, &mask);
        examples.push(Example {
            fold: labelled.fold,
            outline: Outline::new(&survey),
            labels: labelled.label(&survey),
            survey,
        });
    }
    if !folds {
        return fs::write(output, fit(&examples.iter().collect::<Vec<_>>()));
    }
    let without = |fold: usize| {
        let path = output.with_extension(fold.to_string());
        let weights = fit(&examples.iter().filter(|example| example.fold != fold).collect::<Vec<_>>());
        fs::write(path, &weights).map(|()| Extractor { weights: weights.into(), ..Extractor::default() })
    };
    let count = pages.iter().map(|(labelled, _)| labelled.fold + 1).max().unwrap_or(0);
    let extractors = thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|fold| scope.spawn(move || without(fold))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| io::Error::other("a fit failed"))?)
            .collect::<io::Result<Vec<_>>>()
    })?;
    report(&pages, &extractors);
    Ok(())
}

fn fit(examples: &[&Example<'_>]) -> Vec<u8> {
    let mut pages: Vec<_> =
        examples.iter().map(|it| (Features::new(&it.survey, &it.outline), &it.labels[..])).collect();
    let first = boost::fit(&pages, FIRST_TREES);
    for ((features, _), example) in pages.iter_mut().zip(examples) {
        features.add_round(&example.survey, &round(&first, features));
    }
    [first, boost::fit(&pages, SECOND_TREES)].concat()
}

/// Prints the mean word F1, precision and recall of each page type.
fn report(pages: &[(Labelled, Tree)], extractors: &[Extractor]) {
    let mut kinds: BTreeMap<&str, [f32; 4]> = BTreeMap::new();
    for (labelled, tree) in pages {
        let extraction = extractors[labelled.fold].start(tree);
        let words = |selection: super::Selection| {
            let is_read = |id| selection.mask.get(id) != Shown::No;
            let in_noscript = |id| {
                tree.element(id).ancestors().any(|it| it.tag().is_unseen() && selection.mask.get(it.id) == Shown::Yes)
            };
            corpus::words_in(tree, (0..tree.len()).filter(|&id| is_read(id) && !in_noscript(id)))
        };
        let mut attempts = Effort::ALL.into_iter().filter_map(|effort| extraction.select(effort)).map(words);
        let (precision, recall) =
            labelled.score(&attempts.find(|words| words.len() >= 20).unwrap_or_else(|| words(extraction.whole())));
        let f1 = 2.0 * precision * recall / (precision + recall).max(f32::MIN_POSITIVE);
        for kind in [&labelled.kind, "all"] {
            let sums = kinds.entry(kind).or_default();
            *sums = [sums[0] + 1.0, sums[1] + f1, sums[2] + precision, sums[3] + recall];
        }
    }
    for (kind, [count, f1, precision, recall]) in kinds {
        println!(
            "{kind}: F1 {:.4}, precision {:.3}, recall {:.3} on {count} pages",
            f1 / count,
            precision / count,
            recall / count
        );
    }
}
