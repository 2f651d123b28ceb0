// SPDX-License-Identifier: Apache-2.0
//! Finds libumsh through pkg-config.
use std::{env, process};

/// pkg-config separates its words with spaces, and puts a backslash before those inside a word.
fn words(output: &[u8]) -> Vec<String> {
    let mut words = vec![Vec::new()];
    let mut bytes = output.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b' ' | b'\n' => words.push(Vec::new()),
            b'\\' => words.last_mut().unwrap().extend(bytes.next()),
            _ => words.last_mut().unwrap().push(byte),
        }
    }
    let words = words.into_iter().filter(|word| !word.is_empty());
    words.map(|word| String::from_utf8(word).expect("Cargo takes only UTF-8 paths")).collect()
}

fn pkg_config(options: &[&str]) -> Result<Vec<String>, String> {
    let program = env::var("PKG_CONFIG").unwrap_or_else(|_| "pkg-config".into());
    let output = process::Command::new(&program)
        .args(options)
        .arg(concat!("umsh >= ", env!("CARGO_PKG_VERSION")))
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    Ok(words(&output.stdout))
}

fn link() -> Result<(), String> {
    let is_static = env::var_os("CARGO_FEATURE_STATIC").is_some();
    for flag in pkg_config(if is_static { &["--libs", "--static"] } else { &["--libs"] })? {
        if let Some(directory) = flag.strip_prefix("-L") {
            println!("cargo:rustc-link-search=native={directory}");
        } else if flag == "-lumsh" && is_static {
            // Unbundled, it is the linker that looks for it, and that knows the system's directories.
            println!("cargo:rustc-link-lib=static:-bundle=umsh");
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo:rustc-link-lib={library}");
        }
    }
    // For tests/declarations.rs.
    println!("cargo:rustc-env=UMSH_INCLUDE_FLAGS={}", pkg_config(&["--cflags-only-I"])?.join("\t"));
    Ok(())
}

fn main() {
    for variable in ["PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_SYSROOT_DIR"] {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    if let Err(cause) = link() {
        eprintln!("Install libumsh-dev, or add the directory of umsh.pc to PKG_CONFIG_PATH.\n{cause}");
        process::exit(1);
    }
}
