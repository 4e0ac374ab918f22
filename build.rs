//! Puts the filter's gate, `src/hosts/proxy_wasm/gate.rs`, between the proxy and the SDK's entry points.
//!
//! The SDK defines the symbols that a proxy calls, and Rust can neither replace them nor export a function under a
//! name other than its symbol. The linker can do both: `--wrap` sets the SDK's function aside as `__real_NAME`, and an
//! object file may give `__wrap_NAME` any export name. This script writes that object file, so `cargo` alone builds
//! the whole module. Its format is that of <https://github.com/WebAssembly/tool-conventions/blob/main/Linking.md>.

use std::path::Path;
use std::{env, fs, io};

/// The export `proxy_on_EVENT` calls `markgate_on_EVENT`. Each has a count of parameters and of results, all `i32`.
const EVENTS: [(&str, usize, usize); 13] = [
    ("context_create", 2, 0),
    ("request_headers", 3, 1),
    ("request_body", 3, 1),
    ("request_trailers", 2, 1),
    ("response_headers", 3, 1),
    ("response_body", 3, 1),
    ("response_trailers", 2, 1),
    ("http_call_response", 5, 0),
    ("tick", 1, 0),
    ("queue_ready", 2, 0),
    ("done", 1, 1),
    ("log", 1, 0),
    ("delete", 1, 0),
];

const CUSTOM_SECTION: u8 = 0;
const TYPE_SECTION: u8 = 1;
const IMPORT_SECTION: u8 = 2;
const FUNCTION_SECTION: u8 = 3;
const EXPORT_SECTION: u8 = 7;
const CODE_SECTION: u8 = 10;
/// How many sections come before the code.
const CODE_POSITION: usize = 4;

const FUNCTION_TYPE: u8 = 0x60;
const I32: u8 = 0x7f;
/// The kind of an import, an export, a symbol and a relocation alike.
const FUNCTION: u8 = 0;
const LOCAL_GET: u8 = 0x20;
const CALL: u8 = 0x10;
const END: u8 = 0x0b;

const LINKING_VERSION: usize = 2;
const SYMBOL_TABLE: u8 = 8;
const UNDEFINED: usize = 0x10;
const EXPORTED: usize = 0x20;

/// The linker patches a number in place, so it needs the widest form of LEB128, which is valid everywhere.
const NUMBER_BYTES: usize = 5;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let is_wasm = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "wasm32");
    if !is_wasm || env::var_os("CARGO_FEATURE_FILTER").is_none() {
        return Ok(());
    }
    let path = Path::new(&env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?).join("gate.o");
    fs::write(&path, object_file())?;
    println!("cargo::rustc-link-arg={}", path.display());
    for (event, ..) in EVENTS {
        println!("cargo::rustc-link-arg=--wrap=proxy_on_{event}");
    }
    Ok(())
}

/// The imported functions come first among both functions and symbols, so one index serves for either.
fn object_file() -> Vec<u8> {
    let [mut types, mut imports, mut functions, mut exports, mut code, mut relocations] =
        [(); 6].map(|()| number(EVENTS.len()));
    let mut imported_symbols = Vec::new();
    let mut own_symbols = Vec::new();
    for (index, (event, parameters, results)) in EVENTS.into_iter().enumerate() {
        let imported = number(index);
        let own = number(EVENTS.len() + index);
        types.extend([vec![FUNCTION_TYPE], sized(vec![I32; parameters]), sized(vec![I32; results])].concat());
        imports.extend([sized("env"), sized(format!("markgate_on_{event}")), vec![FUNCTION], number(index)].concat());
        functions.extend(number(index));
        exports.extend([sized(format!("proxy_on_{event}")), vec![FUNCTION], own.clone()].concat());

        let no_locals = number(0);
        let arguments = (0..parameters).flat_map(|parameter| [LOCAL_GET, parameter as u8]).collect();
        code.extend(sized([no_locals, arguments, vec![CALL], imported.clone(), vec![END]].concat()));
        let callee_offset = code.len() - 1 - NUMBER_BYTES;
        relocations.extend([vec![FUNCTION], number(callee_offset), imported.clone()].concat());

        imported_symbols.extend([vec![FUNCTION], number(UNDEFINED), imported].concat());
        own_symbols.extend([vec![FUNCTION], number(EXPORTED), own, sized(format!("__wrap_proxy_on_{event}"))].concat());
    }
    let symbols = section(SYMBOL_TABLE, [number(2 * EVENTS.len()), imported_symbols, own_symbols].concat());
    [
        b"\0asm\x01\0\0\0".to_vec(),
        section(TYPE_SECTION, types),
        section(IMPORT_SECTION, imports),
        section(FUNCTION_SECTION, functions),
        section(EXPORT_SECTION, exports),
        section(CODE_SECTION, code),
        section(CUSTOM_SECTION, [sized("linking"), number(LINKING_VERSION), symbols].concat()),
        section(CUSTOM_SECTION, [sized("reloc.CODE"), number(CODE_POSITION), relocations].concat()),
    ]
    .concat()
}

fn section(id: u8, content: Vec<u8>) -> Vec<u8> {
    [vec![id], sized(content)].concat()
}

fn sized(content: impl Into<Vec<u8>>) -> Vec<u8> {
    let content = content.into();
    [number(content.len()), content].concat()
}

fn number(value: usize) -> Vec<u8> {
    let byte = |place: usize| (value >> (7 * place)) as u8 & 0x7f | if place + 1 < NUMBER_BYTES { 0x80 } else { 0 };
    (0..NUMBER_BYTES).map(byte).collect()
}
