source("exchange.R")
suppressMessages(library(pscl))

votes <- rollcall(input("votes"))
x <- input("x")
# pscl writes beta x - alpha. Its default priors are those of `Normal()`.
start <- list(x = x, b = cbind(input("beta"), -input("alpha")))
seconds <- seconds_of(
  fit <- ideal(votes, d = ncol(x), burnin = warmup, maxiter = warmup + iterations, thin = thin,
               startvals = start, store.item = FALSE)
)
# The first row is the end of the burn-in.
output(seconds, matrix(aperm(fit$x[-1, , , drop = FALSE], c(1, 3, 2)), nrow(fit$x) - 1))
