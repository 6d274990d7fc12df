# The R half of tasks/peer.py: arrays and a run length come in, a time and draws go out.
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
warmup <- as.integer(arguments[2])
iterations <- as.integer(arguments[3])
thin <- as.integer(arguments[4])
seed <- as.integer(arguments[5])
set.seed(seed)

input <- function(name) {
  unname(as.matrix(read.csv(file.path(folder, paste0(name, ".csv")), header = FALSE,
                            colClasses = "numeric", na.strings = "nan")))
}

seconds_of <- function(call) system.time(call)[["elapsed"]]

# `draws` has a row for each draw.
output <- function(seconds, draws = numeric()) {
  writeBin(c(seconds, as.vector(t(draws))), file.path(folder, "output.bin"))
}
