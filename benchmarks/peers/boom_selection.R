source("exchange.R")
suppressMessages(library(BoomSpikeSlab))

y <- as.integer(input("y")[, 1])
X <- input("X")
p <- ncol(X)
inclusion <- c(1, rep(input("inclusion")[1], p - 1))
prior <- SpikeSlabGlmPriorDirect(rep(0, p), diag(p), inclusion)
prior$max.flips <- -1
# The sampler of probit.spike, with its defaults, and without the summaries that it goes on to make.
seconds <- seconds_of(
  fit <- .Call("probit_spike_slab_wrapper", X, y, rep(1L, length(y)), prior, warmup + iterations,
               0L, rep(0, p), 5L, 3, c(0.5, 0.5), seed, PACKAGE = "BoomSpikeSlab")
)
output(seconds, fit$beta[-seq_len(warmup), ] %*% t(X[seq_len(input("rows")[1]), ]))
