// SPDX-License-Identifier: Apache-2.0
//! Checks `umsh::sys` against the headers that pkg-config found. From their declarations it writes a C
//! program, which prints a Rust program of assertions with the C compiler's figures in them.
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const INCLUDES: &str = "#include <umsh/umsh.h>\n#include <umsh/cuda.h>\n#include <umsh/opencl.h>\n";
const SYS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/sys");
const EXPORTED: &str = "__attribute__((visibility(\"default\")))";

fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = |bytes| String::from_utf8(bytes).unwrap();
    output.status.success().then(|| text(output.stdout)).ok_or_else(|| text(output.stderr))
}

fn tool(variable: &str, default: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| default.into()))
}

/// What the headers say, without comments and without the system's headers, but with their macros.
fn preprocess(directory: &Path) -> String {
    fs::write(directory.join("headers.c"), INCLUDES).unwrap();
    let flags = env!("UMSH_INCLUDE_FLAGS").split_terminator('\t');
    let output = run(tool("CC", "cc").current_dir(directory).args(flags).args(["-E", "-dD", "headers.c"]));
    let mut ours = false;
    let mut headers = String::new();
    for line in output.unwrap().lines() {
        if let Some(marker) = line.strip_prefix("# ") {
            let file = Path::new(marker.split('"').nth(1).unwrap());
            ours = file.ancestors().skip(1).take(2).any(|folder| folder.ends_with("umsh"));
        } else if ours {
            writeln!(headers, "{line}").unwrap();
        }
    }
    headers
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|w| !w.is_empty())
}

/// The name and the Rust type of a C declaration such as `const struct thing **name` or `char name[8]`.
fn declaration(text: &str) -> (&str, String) {
    let (text, length) = text.split_once('[').map_or((text, None), |(text, length)| (text, Some(length)));
    let parts: Vec<_> = words(text).filter(|word| !["const", "struct"].contains(word)).collect();
    let [base, name]: [&str; 2] = parts.try_into().unwrap_or_else(|_| panic!("cannot read `{text}`"));
    let mut rust = match base {
        "void" | "char" | "int" => format!("std::os::raw::c_{base}"),
        "size_t" => "usize".into(),
        "int32_t" | "int64_t" | "uint32_t" | "uint64_t" => {
            format!("{}{}", &base[..1], base.trim_matches(|character: char| !character.is_ascii_digit()))
        }
        _ => base.into(),
    };
    for level in 0..text.matches('*').count() {
        rust = format!(
            "*{} {rust}",
            if level == 0 && text.trim().starts_with("const ") { "const" } else { "mut" }
        );
    }
    (name, length.map_or(rust.clone(), |length| format!("[{rust}; {length}")))
}

/// The name and the Rust type of a C function, given without its last parenthesis.
fn function(text: &str) -> (&str, String) {
    let (head, parameters) = text.split_once('(').unwrap();
    let (name, result) = declaration(head);
    let result = if result == "std::os::raw::c_void" { "()" } else { &result };
    let types: Vec<_> = parameters.split(',').filter(|&p| p != "void").map(|p| declaration(p).1).collect();
    (name, format!("unsafe extern \"C\" fn({}) -> {result}", types.join(", ")))
}

/// The body of the C program, and the names that it covers.
#[derive(Default)]
struct Checks {
    printing: String,
    names: BTreeSet<String>,
}

impl Checks {
    /// Adds a Rust statement about `name`.
    fn state(&mut self, name: &str, statement: &str) {
        self.names.insert(name.into());
        writeln!(self.printing, "puts({statement:?});").unwrap();
    }

    /// Adds that an expression in Rust equals one in C.
    fn equal(&mut self, rust: &str, c: &str) {
        let format = format!("assert_eq!(({rust}) as u64, %llu, {c:?});\n");
        writeln!(self.printing, "printf({format:?}, (unsigned long long)({c}));").unwrap();
    }

    fn same_type(&mut self, name: &str, rust: &str) {
        self.state(name, &format!("let _: fn({name}) -> {name} = |value: {rust}| value;"));
    }

    fn layout(&mut self, keyword: &str, name: &str) {
        self.names.insert(name.into());
        self.equal(&format!("size_of::<{name}>()"), &format!("sizeof({keyword} {name})"));
        self.equal(&format!("align_of::<{name}>()"), &format!("_Alignof({keyword} {name})"));
    }

    fn constant(&mut self, definition: &str) {
        // Include guards have no value, and UMSH_API is no number.
        let (name, value) = definition.split_once(' ').unwrap_or((definition, ""));
        if !["", EXPORTED].contains(&value.trim()) {
            self.names.insert(name.into());
            self.equal(name, name);
        }
    }

    fn enumeration(&mut self, name: &str, body: &str) {
        self.layout("enum", name);
        for constant in body.split(',').filter_map(|entry| words(entry).next()) {
            self.state(constant, &format!("let _: {name} = {constant};"));
            self.equal(&format!("{constant}.0"), constant);
        }
    }

    fn structure(&mut self, name: &str, body: &str) {
        self.layout("struct", name);
        self.state(name, &format!("let value = {name}::default();"));
        let fields: Vec<_> = body.trim().split_terminator(';').map(declaration).collect();
        for (field, rust) in &fields {
            self.state(name, &format!("let _: &{rust} = &value.{field};"));
            let offset = format!("addr_of!(value.{field}) as usize - addr_of!(value) as usize");
            self.equal(&offset, &format!("offsetof(struct {name}, {field})"));
            if *field == "struct_size" {
                self.equal("value.struct_size", &format!("sizeof(struct {name})"));
            }
        }
        let pattern: String = fields.iter().map(|(field, _)| format!("{field}: _, ")).collect();
        self.state(name, &format!("let {name} {{ {pattern}}} = value;"));
    }

    /// Any declaration that this cannot read fails the test.
    fn item(&mut self, item: &str) {
        let defined = item.strip_prefix("typedef ").unwrap_or(item);
        if let Some((head, rest)) = defined.split_once('{') {
            let body = rest.split_once('}').unwrap().0;
            match words(head).collect::<Vec<_>>()[..] {
                ["enum", name] => self.enumeration(name, body),
                ["struct", name] => self.structure(name, body),
                _ => panic!("cannot read `{item}`"),
            }
        } else if let Some(prototype) = item.strip_prefix(EXPORTED) {
            let (name, rust) = function(prototype.strip_suffix(')').unwrap());
            self.state(name, &format!("const _: {rust} = {name};"));
        } else if let Some(opaque) = defined.strip_prefix("struct ") {
            let name = words(opaque).next().unwrap();
            self.state(name, &format!("let _: *mut {name};"));
        } else if defined.contains("(*") {
            let prototype = defined.replacen("(*", "", 1).replacen(")(", "(", 1);
            let (name, rust) = function(prototype.strip_suffix(')').unwrap());
            self.same_type(name, &format!("Option<{rust}>"));
        } else if !defined.contains("_layout_is_fixed[") {
            let (name, rust) = declaration(defined);
            self.same_type(name, &rust);
        }
    }

    fn of(headers: &str) -> Self {
        let mut checks = Self::default();
        let (mut item, mut depth) = (String::new(), 0);
        for line in headers.lines() {
            if let Some(definition) = line.strip_prefix("#define ") {
                checks.constant(definition);
                continue;
            }
            for character in line.chars().chain([' ']) {
                depth += i32::from(character == '{') - i32::from(character == '}');
                if character == ';' && depth == 0 {
                    checks.item(&item.split_whitespace().collect::<Vec<_>>().join(" "));
                    item.clear();
                } else {
                    item.push(character);
                }
            }
        }
        checks
    }
}

/// The library's names that the code of `umsh::sys` mentions.
fn names_in_rust() -> BTreeSet<String> {
    let sources = fs::read_dir(SYS).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let source: String = sources.collect();
    let code = source.lines().map(|line| line.split("//").next().unwrap());
    code.flat_map(words).filter(|word| word.to_lowercase().starts_with("umsh_")).map(String::from).collect()
}

/// Compares `umsh::sys` with the headers after `edit`, and says how they differ.
fn compare(case: &str, edit: impl FnOnce(String) -> String) -> Result<(), String> {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("declarations").join(case);
    fs::create_dir_all(&directory).unwrap();
    let headers = edit(preprocess(&directory));
    let Checks { printing, names } = Checks::of(&headers);
    if let Some(extra) = names_in_rust().difference(&names).next() {
        return Err(format!("the headers do not declare {extra}"));
    }

    let system = "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>";
    fs::write(directory.join("print.c"), format!("{system}\n{headers}int main(void) {{\n{printing}}}"))
        .unwrap();
    run(tool("CC", "cc").current_dir(&directory).args(["print.c", "-o", "print"])).unwrap();
    let assertions = run(&mut Command::new(directory.join("print"))).unwrap();

    let uses = "use std::mem::{align_of, size_of};\nuse std::ptr::addr_of;\nuse sys::*;";
    let program =
        format!("#[path = {:?}]\nmod sys;\n{uses}\nfn main() {{\n{assertions}}}", format!("{SYS}/mod.rs"));
    fs::write(directory.join("check.rs"), program).unwrap();
    run(tool("RUSTC", "rustc").current_dir(&directory).args(["--edition=2021", "-Awarnings", "check.rs"]))?;
    run(&mut Command::new(directory.join("check"))).map(drop)
}

#[test]
fn the_declarations_match_the_headers() {
    if let Err(difference) = compare("unchanged", |headers| headers) {
        panic!("{difference}");
    }
}

#[test]
fn each_kind_of_difference_is_found() {
    let finds = |case, named, edit: &dyn Fn(String) -> String| {
        let difference = compare(case, edit).expect_err(case);
        assert!(difference.contains(named), "{case}: {difference}");
    };
    finds("missing", "umsh_new", &|c| format!("{c}{EXPORTED} void umsh_new(void);\n"));
    finds("extra", "umsh_try_lock", &|c| c.replace("umsh_try_lock", "umsh_lock"));
    finds("parameter", "umsh_trim", &|c| c.replace("size_t keep", "uint32_t keep"));
    finds("field", "type_bits", &|c| c.replace("uint32_t type_bits;", ""));
    finds("order", "umsh_usage_report, pooled", &|c| {
        c.replace("uint64_t pooled;", "").replace("uint64_t bound;", "uint64_t pooled; uint64_t bound;")
    });
    finds("constant", "UMSH_TIMEOUT", &|c| c.replace("UMSH_TIMEOUT = 7", "UMSH_TIMEOUT = 70"));
}
