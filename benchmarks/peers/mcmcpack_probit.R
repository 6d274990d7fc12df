source("exchange.R")
suppressMessages(library(MCMCpack))

y <- input("y")[, 1]
X <- input("X")
precision <- 1 / input("prior_sd")[1]^2
seconds <- seconds_of(
  fit <- MCMCprobit(y ~ X - 1, burnin = warmup, mcmc = iterations, thin = thin, seed = seed,
                    b0 = 0, B0 = precision)
)
output(seconds, fit)
