# The time of `ideal`'s default 10,000 iterations, from fewer. Finding its starts is not scaled up.
source("exchange.R")
suppressMessages(library(pscl))

votes <- rollcall(input("votes"))
seconds_for <- function(count) seconds_of(ideal(votes, maxiter = count, burnin = 0, thin = count))
# The first call also loads code.
invisible(ideal(rollcall(votes$votes[, 1:20]), maxiter = 1, burnin = 0, thin = 1))
first <- seconds_for(1)
each <- (seconds_for(iterations) - first) / (iterations - 1)
output(first + each * (formals(ideal)$maxiter - 1))
