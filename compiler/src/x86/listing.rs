//! Machine code as text, in Intel's syntax.

use crate::lanes::MachineCode;
use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter};
use std::collections::BTreeSet;

/// The instructions with their offsets, and a blank line before each that is jumped to. The constants are left out.
pub fn listing(code: &MachineCode) -> String {
    let decoder = Decoder::with_ip(64, &code.bytes[code.entry..], code.entry as u64, DecoderOptions::NONE);
    let instructions: Vec<Instruction> = decoder.into_iter().collect();
    let targets: BTreeSet<u64> =
        instructions.iter().map(Instruction::near_branch_target).filter(|&to| to > 0).collect();
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    let mut text = String::new();
    for instruction in &instructions {
        let gap = if targets.contains(&instruction.ip()) { "\n" } else { "" };
        text += &format!("{gap}{:#7x}  ", instruction.ip());
        formatter.format(instruction, &mut text);
        text.push('\n');
    }
    text
}
