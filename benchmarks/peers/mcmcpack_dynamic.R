source("exchange.R")
suppressMessages(library(MCMCpack))

votes <- input("votes")
rownames(votes) <- seq_len(nrow(votes))
x <- input("x")[, 1]
period <- input("period")[, 1]
step_variance <- input("step_variance")[1]
# Negative c0 and d0 fix the step variance. Items start at 0, since the default starts are
# unpenalised regressions on nine votes, most of which are separated.
seconds <- seconds_of(
  fit <- MCMCdynamicIRT1d(votes, period, burnin = warmup, mcmc = iterations, thin = thin,
                          seed = seed, theta.start = x, alpha.start = 0, beta.start = 0,
                          tau2.start = step_variance, c0 = -1, d0 = -1, A0 = 1, B0 = 1,
                          e0 = 0, E0 = 1, store.item = FALSE)
)
output(seconds, fit[, startsWith(colnames(fit), "theta")])
