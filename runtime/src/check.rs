//! The `check` device, which interprets the IR.

use crate::backend::{Backend, Executable};
use crate::{Error, slice::Slice};
use lanecast_compiler::{Plan, SerialCode, interpret, ir::Module};

pub struct Check;

impl Backend for Check {
    fn compile(&self, module: Module) -> Result<Box<dyn Executable>, Error> {
        // The split that a GPU needs is the harder one, and this way it is tested where there is no GPU.
        Ok(Box::new(Interpreted(Plan::new(module, SerialCode::OnDevice)?)))
    }
}

struct Interpreted(Plan);

impl Executable for Interpreted {
    fn run(&self, scalars: &[u64], slices: &mut [Slice], results: &mut [u64]) -> Result<(), Error> {
        let returned =
            interpret::launch(&self.0, scalars, slices).map_err(|fault| Error::fault(self.0.module(), fault))?;
        results.copy_from_slice(&returned);
        Ok(())
    }
}
