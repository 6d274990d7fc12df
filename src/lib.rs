//! Exact samplers for Bayesian probit regression and hierarchical ideal points.
//!
//! Only `python` knows of Python. The mathematics is in `docs/`.

pub mod blocs;
pub mod chains;
pub mod diagnostics;
pub mod error;
pub mod ideal;
pub mod math;
pub mod probit;
#[cfg(feature = "python")]
mod python;
pub mod trace;
pub mod zigzag;
pub fn tune(name: &'static str, default: f64) -> f64 {
    thread_local!(static C: std::cell::RefCell<Vec<(usize, f64)>> = const { std::cell::RefCell::new(Vec::new()) });
    C.with_borrow_mut(|c| {
        if let Some(p) = c.iter().find(|p| p.0 == name.as_ptr() as usize) {
            return p.1;
        }
        let v = std::env::var(name).map_or(default, |v| v.parse().unwrap());
        c.push((name.as_ptr() as usize, v));
        v
    })
}
