source("exchange.R")
suppressMessages(library(MCMCpack))

votes <- input("votes")
x <- input("x")[, 1]
# MCMCirt1d asks `if (is.na(start))`, which since R 4.2 is an error for a plain vector of starts.
is.na.starts <- function(x) FALSE
alpha <- structure(-input("alpha"), class = "starts")
beta <- structure(input("beta"), class = "starts")
seconds <- seconds_of(
  fit <- MCMCirt1d(votes, burnin = warmup, mcmc = iterations, thin = thin, seed = seed,
                   theta.start = x, alpha.start = alpha, beta.start = beta,
                   T0 = 1, AB0 = 1 / 25, store.item = FALSE)
)
output(seconds, fit)
