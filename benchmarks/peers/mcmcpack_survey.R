source("exchange.R")
suppressMessages(library(MCMCpack))

answers <- as.data.frame(lapply(as.data.frame(input("votes")), ordered))
# The default step for the cutpoints is far shorter than their posterior sd.
tune <- 2.5 / sqrt(nrow(answers))
seconds <- seconds_of(
  fit <- MCMCordfactanal(reformulate(names(answers)), factors = 1, data = answers, burnin = warmup,
                         mcmc = iterations, thin = thin, seed = seed, tune = tune, L0 = 1 / 25,
                         store.lambda = FALSE, store.scores = TRUE)
)
output(seconds, fit[, startsWith(colnames(fit), "phi")])
