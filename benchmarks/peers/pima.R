# Prints the 532 complete records of the Pima data, the response last.
pima <- rbind(MASS::Pima.tr, MASS::Pima.te)
pima$type <- as.integer(pima$type == "Yes")
write.table(pima, row.names = FALSE, col.names = FALSE)
