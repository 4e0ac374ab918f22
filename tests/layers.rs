//! The order of imports: a layer uses only those before it, and no files use each other in a circle.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::{Captures, Regex};

const LAYERS: [&str; 8] = ["base", "html", "markdown", "view", "convert", "gateway", "site", "hosts"];

/// A module's path from the crate's root, or a path as the source writes it.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    /// The paths that its code uses. A `pub use` only passes a name on.
    imports: Vec<Names>,
    /// The path behind each name that a `use` brings in.
    aliases: BTreeMap<String, Names>,
}

struct Crate(BTreeMap<Names, Module>);

impl Crate {
    fn read() -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
        modules
    }

    fn read_folder(&mut self, folder: &Path, parent: &[String]) {
        for entry in fs::read_dir(folder).unwrap() {
            let file = entry.unwrap().path();
            let name = file.file_stem().unwrap().to_str().unwrap();
            let path = [parent, &[name.to_owned()]].concat();
            match name {
                "bin" | "main" | "tests" => {}
                _ if file.is_dir() => self.read_folder(&file, &path),
                _ if file.extension().is_some_and(|extension| extension == "rs") => {
                    let path = if matches!(name, "lib" | "mod") { parent.to_vec() } else { path };
                    self.0.insert(path, Module::parse(&fs::read_to_string(&file).unwrap()));
                }
                _ => {}
            }
        }
    }

    /// The module that defines what `path` names in `from`, through any re-exports. `None` for another crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Names> {
        let mut at = from.to_vec();
        for (position, name) in path.iter().enumerate() {
            let child = [&at, std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => at.clear(),
                "super" => at.truncate(at.len() - 1),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                _ => {
                    return match self.0[&at].aliases.get(name).filter(|alias| alias[0] != *name) {
                        Some(alias) => self.resolve(&at, &[alias, &path[position + 1..]].concat()),
                        None => (position > 0).then_some(at),
                    };
                }
            }
        }
        Some(at)
    }

    fn imports(&self) -> BTreeMap<&Names, BTreeSet<Names>> {
        let used = |path: &Names, module: &Module| {
            module.imports.iter().filter_map(|import| self.resolve(path, import)).filter(|it| it != path).collect()
        };
        self.0.iter().map(|(path, module)| (path, used(path, module))).collect()
    }
}

impl Module {
    fn parse(source: &str) -> Self {
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = Regex::new(r"(?m)^\s*//.*$|pub\(in [^)]*\)").unwrap().replace_all(code, "");
        let inner_module = Regex::new(r"(?ms)^(pub\S* )?mod \w+ \{.*?^\}").unwrap();
        let own_uses = Regex::new(r"use super::[^;]+;").unwrap();
        let code = inner_module.replace_all(&code, |found: &Captures| own_uses.replace_all(&found[0], "").into_owned());
        let statement = Regex::new(r"(?m)^\s*(pub\S* )?use ([^;]+);").unwrap();
        let mut module = Self::default();
        for found in statement.captures_iter(&code) {
            for (name, path) in expand(&found[2]) {
                module.imports.extend(found.get(1).is_none().then(|| path.clone()));
                module.aliases.insert(name, path);
            }
        }
        let rest = statement.replace_all(&code, "");
        let inline = Regex::new(r"\b[a-z_]\w*(::\w+)+").unwrap();
        module.imports.extend(inline.find_iter(&rest).map(|path| names(path.as_str())));
        module
    }
}

fn names(path: &str) -> Names {
    path.split("::").map(str::trim).filter(|name| !name.is_empty() && *name != "*").map(str::to_owned).collect()
}

/// Each name that a `use` tree brings in, with its path.
fn expand(tree: &str) -> Vec<(String, Names)> {
    let mut prefixes = vec![Names::new()];
    let mut leaves = Vec::new();
    for piece in format!("{tree},").split_inclusive(['{', '}', ',']) {
        let (text, mark) = piece.split_at(piece.len() - 1);
        let (text, alias) = text.split_once(" as ").map_or((text, None), |(text, alias)| (text, Some(alias.trim())));
        let mut path = [prefixes.last().unwrap().clone(), names(text)].concat();
        path.pop_if(|name| name == "self");
        if mark == "{" {
            prefixes.push(path);
        } else if !text.trim().is_empty() {
            leaves.push((alias.unwrap_or(path.last().unwrap()).to_owned(), path));
        }
        if mark == "}" {
            prefixes.pop();
        }
    }
    leaves
}

fn layer(module: &Names) -> usize {
    let found = module.first().map(|name| LAYERS.iter().position(|layer| layer == name));
    found.map_or(LAYERS.len(), |layer| layer.unwrap_or_else(|| panic!("{} is in no layer", module.join("::"))))
}

#[test]
fn a_layer_imports_only_from_those_before_it() {
    let modules = Crate::read();
    let imports = modules.imports();
    assert!(imports.values().map(BTreeSet::len).sum::<usize>() > imports.len(), "the imports were not found");
    let pairs = imports.iter().flat_map(|(module, used)| used.iter().map(move |other| (*module, other)));
    let upward = pairs.filter(|(module, other)| layer(other) > layer(module));
    let lines: Vec<_> =
        upward.map(|(module, other)| format!("{} uses {}", module.join("::"), other.join("::"))).collect();
    assert!(lines.is_empty(), "\n{}", lines.join("\n"));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = Crate::read();
    let imports = modules.imports();
    let reach = |start: &Names| {
        let mut reached = BTreeSet::new();
        let mut open: Vec<_> = imports[start].iter().collect();
        while let Some(module) = open.pop() {
            if reached.insert(module) {
                open.extend(&imports[module]);
            }
        }
        reached
    };
    let reached: BTreeMap<_, _> = imports.keys().map(|module| (*module, reach(module))).collect();
    let circle = |module: &Names| {
        let members = reached[module].iter().filter(|other| reached[**other].contains(module));
        members.map(|member| member.join("::")).collect::<Vec<_>>().join(", ")
    };
    let circles: BTreeSet<_> = imports.keys().map(|module| circle(module)).filter(|it| !it.is_empty()).collect();
    assert!(circles.is_empty(), "\n{}", Vec::from_iter(circles).join("\n\n"));
}
