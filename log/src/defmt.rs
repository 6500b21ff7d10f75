//! Cuts the monitor's program down to its defmt table, which stock defmt tools can still read.

use object::write::{Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, Object, ObjectSection, ObjectSymbol, SectionKind,
    SymbolFlags, SymbolKind, SymbolScope,
};

/// An ELF file with only defmt's symbols. `None` if `program` has none.
pub fn table(program: &[u8]) -> Option<Vec<u8>> {
    let program = object::read::elf::ElfFile64::<Endianness>::parse(program).ok()?;
    let strings = program.section_by_name(".defmt")?.index();
    let mut table =
        object::write::Object::new(BinaryFormat::Elf, Architecture::Aarch64, Endianness::Little);
    let section = table.add_section(Vec::new(), b".defmt".into(), SectionKind::Other);
    for symbol in program.symbols() {
        let name = symbol.name().ok()?;
        if symbol.section_index() == Some(strings)
            || name.trim_start_matches('"').starts_with("_defmt_")
        {
            table.add_symbol(Symbol {
                name: name.into(),
                value: symbol.address(),
                size: 0,
                kind: SymbolKind::Data,
                scope: SymbolScope::Linkage,
                weak: false,
                section: SymbolSection::Section(section),
                flags: SymbolFlags::None,
            });
        }
    }
    table.write().ok()
}
