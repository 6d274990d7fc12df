//! Exact samplers for probit regression and ideal points.
