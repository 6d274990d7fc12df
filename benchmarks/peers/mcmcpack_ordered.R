source("exchange.R")
suppressMessages(library(MCMCpack))

y <- input("y")[, 1] + 1
X <- input("X")
# Cowles's step for the cutpoints is then accepted about a third of the time.
tune <- 1.7 / sqrt(length(y))
seconds <- seconds_of(
  fit <- MCMCoprobit(y ~ X, burnin = warmup, mcmc = iterations, thin = thin, seed = seed,
                     tune = tune)
)
# It has an intercept, and holds its first cutpoint at zero.
slopes <- 1 + seq_len(ncol(X))
output(seconds, cbind(fit[, slopes], cbind(0, fit[, -c(1, slopes)]) - as.vector(fit[, 1])))
