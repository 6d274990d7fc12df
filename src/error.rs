//! The crate's one error type.

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The caller's fault; the text names the cause.
    #[error("{0}")]
    Input(String),
    /// Thinning is exact only under a true bound, so a broken one ends the run.
    #[error("the event rate {rate} of {what} exceeded its bound {bound}; please report this bug")]
    BoundViolated {
        what: &'static str,
        rate: f64,
        bound: f64,
    },
    #[error("{0}")]
    Numerical(String),
    #[error("the run was cancelled")]
    Cancelled,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Refuses input for which `holds` is false.
pub fn require(holds: bool, cause: impl Into<String>) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Input(cause.into()))
    }
}
