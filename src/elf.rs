//! Section sizes from an ELF file, as `readelf -S` shows them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use goblin::container::Ctx;
use goblin::elf::header::{ELFMAG, Header};
use goblin::elf::section_header::SHN_XINDEX;
use goblin::elf::{Elf, SectionHeader};
use turnaround_core::error::{Context, Result};
use turnaround_core::job::Sections;

const SCRIPT_MAGIC: &[u8] = b"#!";
/// The header of a 64-bit file; no real 32-bit file is shorter.
const HEADER_SIZE: usize = 64;

/// Whether a file that starts with `head` is meant to be run, so that [`sections`] has something to say about it.
pub fn looks_like_program(head: &[u8]) -> bool {
    has_elf_magic(head) || head.starts_with(SCRIPT_MAGIC)
}

pub fn read(path: &Path) -> Result<Sections> {
    let mut bytes = Vec::new();
    let mut file = File::open(path).at(path.display())?;
    // The start is enough to refuse a large file of another kind.
    file.by_ref().take(ELFMAG.len() as u64).read_to_end(&mut bytes).at(path.display())?;
    if has_elf_magic(&bytes) {
        file.read_to_end(&mut bytes).at(path.display())?;
    }
    sections(&bytes).at(path.display())
}

/// Sections match by their exact name. A refusal does not name the file.
pub fn sections(bytes: &[u8]) -> Result<Sections, String> {
    if bytes.starts_with(SCRIPT_MAGIC) {
        return Err("a script, not an ELF file, so it has no sections".to_owned());
    }
    if !has_elf_magic(bytes) {
        return Err(if bytes.is_empty() { "empty, so not an ELF file" } else { "not an ELF file" }.to_owned());
    }
    if bytes.len() < HEADER_SIZE {
        return Err(truncated("its header"));
    }
    let header = Elf::parse_header(bytes).map_err(|_| damaged("its header is not valid"))?;
    let table = section_table(bytes, &header)?;
    let names = section_names(bytes, &header, &table)?;
    let size_of = |name: &str| {
        let name_of = |section: &SectionHeader| names.get(section.sh_name..)?.split(|&byte| byte == 0).next();
        let named = table.iter().filter(|section| name_of(section) == Some(name.as_bytes()));
        named.fold(0u64, |total, section| total.saturating_add(section.sh_size))
    };
    Ok(Sections {
        text: size_of(".text"),
        data: size_of(".data"),
        rodata: size_of(".rodata"),
        bss: size_of(".bss"),
        size: bytes.len() as u64,
    })
}

fn has_elf_magic(head: &[u8]) -> bool {
    head.starts_with(ELFMAG) || (!head.is_empty() && ELFMAG.starts_with(head))
}

fn section_table(bytes: &[u8], header: &Header) -> Result<Vec<SectionHeader>, String> {
    if header.e_shoff == 0 {
        return Err("an ELF file with no section headers, so the sizes of its sections are unknown".to_owned());
    }
    let (Ok(container), Ok(byte_order)) = (header.container(), header.endianness()) else {
        return Err(damaged("its header is not valid"));
    };
    let layout = Ctx::new(container, byte_order);
    if usize::from(header.e_shentsize) != SectionHeader::size(layout) {
        return Err(damaged("its section headers have the wrong size"));
    }
    let offset = usize::try_from(header.e_shoff).unwrap_or(usize::MAX);
    let table = SectionHeader::parse(bytes, offset, header.e_shnum.into(), layout)
        .map_err(|_| truncated("its section headers"))?;
    // The first entry is no section: it holds the counts that overflow the header.
    match table.iter().skip(1).all(|section| section.check_size(bytes.len()).is_ok()) {
        true => Ok(table),
        false => Err(truncated("one of its sections")),
    }
}

fn section_names<'a>(bytes: &'a [u8], header: &Header, table: &[SectionHeader]) -> Result<&'a [u8], String> {
    let index = match u32::from(header.e_shstrndx) {
        SHN_XINDEX => table.first().map_or(0, |first| first.sh_link),
        index => index,
    };
    let names = table.get(index as usize).filter(|_| index != 0);
    names.and_then(|names| bytes.get(names.file_range()?)).ok_or_else(|| damaged("its sections have no names"))
}

fn truncated(part: &str) -> String {
    format!("a truncated ELF file: it stops before the end of {part}")
}

fn damaged(fault: &str) -> String {
    format!("a damaged ELF file: {fault}")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;
    use std::process::Command;

    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use tempfile::TempDir;

    use super::*;

    /// No headers, so that it compiles for 32 bits without a 32-bit C library.
    const SOURCE: &str = "int counts[300] = {1}; const int primes[70] = {2}; int spare[5000];\n\
        int main(int argc, char **argv) { return spare[argc] += counts[argc] + primes[argc]; }";

    fn compile(source: &str, flags: &str) -> Option<Vec<u8>> {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("a.c"), source).unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-fno-common", "a.c", "-o", "out"]).args(flags.split_whitespace()).current_dir(&folder);
        cc.output().unwrap().status.success().then(|| fs::read(folder.path().join("out")).unwrap())
    }

    fn by_readelf(bytes: &[u8]) -> Sections {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let listing = Command::new("readelf").arg("-SW").arg(file.path()).output().unwrap().stdout;
        let listing = String::from_utf8(listing).unwrap();
        // After the name come the type, the address, the offset and the size.
        let size_of = |name: &str| {
            let size = listing.lines().find_map(|line| line.split_whitespace().skip_while(|&word| word != name).nth(4));
            size.map_or(0, |size| u64::from_str_radix(size, 16).unwrap())
        };
        let [text, data, rodata, bss] = [".text", ".data", ".rodata", ".bss"].map(size_of);
        Sections { text, data, rodata, bss, size: file.as_file().metadata().unwrap().len() }
    }

    #[test]
    fn sizes_equal_those_of_readelf() {
        let always = ["-no-pie", "-fPIE -pie", "-s", "-c", "-shared -fPIC"];
        let where_supported = ["-static", "-m32 -c", "-m32 -static -nostdlib -e main"];
        for flags in always.into_iter().chain(where_supported) {
            let Some(bytes) = compile(SOURCE, flags) else {
                assert!(where_supported.contains(&flags), "{flags}");
                continue;
            };
            let found = sections(&bytes).unwrap();
            assert_eq!(found, by_readelf(&bytes), "{flags}");
            assert!(found.text > 0 && found.data >= 1200 && found.rodata >= 280 && found.bss >= 20_000, "{flags}");
        }
    }

    #[test]
    fn a_section_with_a_longer_name_does_not_count() {
        let found = sections(&compile(SOURCE, "-c -ffunction-sections -fdata-sections").unwrap()).unwrap();
        assert_eq!(found, Sections { size: found.size, ..Sections::default() });
    }

    #[test]
    fn every_cut_is_called_truncated() {
        let bytes = compile(SOURCE, "").unwrap();
        for length in 1..bytes.len() {
            assert!(looks_like_program(&bytes[..length]));
            assert!(sections(&bytes[..length]).unwrap_err().contains("truncated"), "{length}");
        }
    }

    #[test]
    fn other_files_are_refused_for_what_they_are() {
        assert!(sections(b"#!/bin/sh\n").unwrap_err().contains("a script"));
        assert!(looks_like_program(b"#!/bin/sh\n"));
        for other in [&b"job,run_ms\n1,5\n"[..], b"# comment", b""] {
            assert!(sections(other).unwrap_err().contains("not an ELF file"));
            assert!(!looks_like_program(other));
        }
        let mut bytes = compile(SOURCE, "").unwrap();
        let table_offset = if cfg!(target_pointer_width = "64") { 0x28..0x30 } else { 0x20..0x24 };
        bytes[table_offset].fill(0);
        assert!(sections(&bytes).unwrap_err().contains("no section headers"));
    }

    #[test]
    fn damage_gives_sizes_or_one_line() {
        let whole = compile(SOURCE, "-c").unwrap();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..5000 {
            let mut bytes = whole.clone();
            for end in [HEADER_SIZE, whole.len(), whole.len(), whole.len()] {
                bytes[random.random_range(0..end)] = random.random();
            }
            match sections(&bytes) {
                Ok(found) => assert_eq!(found.size, whole.len() as u64),
                Err(message) => assert!(message.contains("ELF file") && !message.contains('\n'), "{message}"),
            }
        }
    }
}
