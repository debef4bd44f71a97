//! Reads a code object as ROCm's loader would, and insists on all that it and HIP rely on.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use shaderkiln_amdgpu::isa::Chip;

use crate::{Outcome, require};

/// A code object with one kernel, `main`.
pub struct CodeObject {
    /// The chip that its header names.
    pub chip: Chip,
    /// Its segments, as they lie in memory.
    pub image: Vec<u8>,
    /// Where the kernel lies in the image.
    pub code: std::ops::Range<usize>,
    /// The kernel's descriptor.
    pub descriptor: [u32; 16],
    /// Whether to hold it to GFX12's hazard on SGPRs, which LLVM 19 does not know of.
    pub minds_sgpr_hazard: bool,
}

fn read<T>(result: object::Result<T>) -> Outcome<T> {
    result.map_err(|error| error.to_string())
}

impl CodeObject {
    /// Reads a code object, or says what is wrong with its structure.
    pub fn load(bytes: &[u8]) -> Outcome<CodeObject> {
        let header = read(FileHeader64::<LE>::parse(bytes))?;
        let identity = (
            header.e_type(LE),
            header.e_machine(LE),
            header.e_ident.os_abi,
        );
        require(
            identity == (elf::ET_DYN, elf::EM_AMDGPU, 64),
            "it is not an AMDHSA shared object",
        )?;
        let chip = Chip::all()
            .find(|chip| chip.elf_flags == header.e_flags(LE))
            .ok_or("its chip is unknown")?;
        let is_generic = header.e_flags(LE) >> 24 != 0;
        require(
            header.e_ident.abi_version == 3 + u8::from(is_generic),
            "it is not of version 5, or 6 for a generic target",
        )?;
        let (sections, segments) = (
            read(header.sections(LE, bytes))?,
            read(header.program_headers(LE, bytes))?,
        );
        require(
            header.e_shoff(LE) as usize + 64 * sections.len() == bytes.len(),
            "the section table is not last",
        )?;
        let is_relocation = |section: &elf::SectionHeader64<LE>| {
            matches!(section.sh_type(LE), elf::SHT_REL | elf::SHT_RELA)
        };
        require(!sections.iter().any(is_relocation), "it has relocations")?;

        let of_kind = |kind: u32| {
            segments
                .iter()
                .filter(move |segment| segment.p_type(LE) == kind)
        };
        let flags: Vec<u32> = of_kind(elf::PT_LOAD)
            .map(|segment| segment.p_flags(LE))
            .collect();
        require(
            flags == [elf::PF_R, elf::PF_R | elf::PF_X, elf::PF_R | elf::PF_W],
            "its segments are not R, RX and RW",
        )?;
        require(
            of_kind(elf::PT_DYNAMIC).count() == 1,
            "it has no dynamic segment",
        )?;
        let mut notes = read(
            of_kind(elf::PT_NOTE)
                .next()
                .ok_or("it has no notes")?
                .notes(LE, bytes),
        )?
        .ok_or("it has no notes")?;
        let note = read(notes.next())?.ok_or("it has no notes")?;
        require(
            note.name() == b"AMDGPU" && note.n_type(LE) == 32,
            "its note is not the metadata",
        )?;
        let mut image = Vec::new();
        for segment in of_kind(elf::PT_LOAD) {
            let (address, page) = (segment.p_vaddr(LE), segment.p_align(LE));
            require(
                page >= 0x1000 && address % page == segment.p_offset(LE) % page,
                "a segment is not aligned",
            )?;
            require(
                address / page * page >= image.len() as u64,
                "two segments share a page",
            )?;
            image.resize(address as usize, 0);
            image.extend(
                segment
                    .data(LE, bytes)
                    .map_err(|()| "a segment is cut short")?,
            );
        }

        // The place and size of a symbol that both tables agree on.
        let symbol = |name: &str, kind: u8, access: u32| {
            let in_table = |table: u32| {
                let symbols = read(sections.symbols(LE, bytes, table))?;
                let found = symbols
                    .iter()
                    .find(|symbol| symbols.symbol_name(LE, symbol) == Ok(name.as_bytes()));
                let found = found.ok_or_else(|| format!("a symbol table lacks `{name}`"))?;
                require(
                    (found.st_bind(), found.st_type()) == (elf::STB_GLOBAL, kind),
                    "a symbol is of the wrong kind",
                )?;
                require(
                    matches!(found.st_visibility(), elf::STV_DEFAULT | elf::STV_PROTECTED),
                    "a symbol is hidden",
                )?;
                let section =
                    read(sections.section(object::SectionIndex(found.st_shndx(LE).into())))?;
                let (start, end) = (found.st_value(LE), found.st_value(LE) + found.st_size(LE));
                let holds = |first: u64, size: u64| first <= start && end <= first + size;
                let is_loaded = of_kind(elf::PT_LOAD)
                    .any(|it| it.p_flags(LE) == access && holds(it.p_vaddr(LE), it.p_filesz(LE)));
                require(
                    is_loaded && holds(section.sh_addr(LE), section.sh_size(LE)),
                    "a symbol is outside its segment",
                )?;
                Outcome::Ok(start as usize..end as usize)
            };
            let place = in_table(elf::SHT_SYMTAB)?;
            require(
                place == in_table(elf::SHT_DYNSYM)?,
                "the symbol tables disagree",
            )
            .map(|()| place)
        };
        let code = symbol("main", elf::STT_FUNC, elf::PF_R | elf::PF_X)?;
        let place = symbol("main.kd", elf::STT_OBJECT, elf::PF_R)?;
        require(
            code.start % 256 == 0 && place.start % 64 == 0 && place.len() == 64,
            "a symbol is not aligned",
        )?;
        let descriptor: [u32; 16] = std::array::from_fn(|index| {
            u32::from_le_bytes(image[place.clone()].as_chunks().0[index])
        });
        let leads_to_code =
            descriptor[5] == 0 && place.start + descriptor[4] as usize == code.start;
        require(leads_to_code, "the descriptor does not lead to the kernel")?;
        Ok(CodeObject {
            chip,
            image,
            code,
            descriptor,
            minds_sgpr_hazard: true,
        })
    }

    /// The lanes in its waves.
    pub fn wave_size(&self) -> u32 {
        if self.descriptor[14] >> 10 & 1 == 1 {
            32
        } else {
            64
        }
    }
}
