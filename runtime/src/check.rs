//! The `check` device, which interprets the IR and reports races.

use crate::backend::{Backend, Executable};
use crate::{Error, Explanation, slice::Slice};
use lanecast_compiler::interpret::{self, Failure};
use lanecast_compiler::{Plan, SerialCode, front::Audience, ir::Module};

pub struct Check;

impl Backend for Check {
    fn compile(&self, module: Module) -> Result<Box<dyn Executable>, Error> {
        // The split that a GPU needs is the harder one, and this way it is tested where there is no GPU.
        Ok(Box::new(Interpreted(Plan::new(module, SerialCode::OnDevice)?)))
    }

    fn audience(&self) -> Audience {
        Audience::Checker
    }
}

struct Interpreted(Plan);

impl Executable for Interpreted {
    fn run(&self, scalars: &[u64], slices: &mut [Slice], results: &mut [u64]) -> Result<(), Error> {
        let returned = interpret::launch(&self.0, scalars, slices).map_err(|failure| match failure {
            Failure::Faulted(fault) => Error::fault(self.0.module(), fault),
            Failure::Raced(race) => Error::Race(race),
        })?;
        results.copy_from_slice(&returned);
        Ok(())
    }

    fn explain(&self) -> Result<Explanation, Error> {
        Ok(Explanation::new(&self.0, Vec::new()))
    }
}
