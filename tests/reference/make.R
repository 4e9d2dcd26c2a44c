# Remakes values/ from the bundled cohorts. From the repository's root:
#   Rscript tests/reference/make.R [TOPIC...]
# Each script in topics/ saves its input with `save_input` and R's answers with `expect`.

folder <- "tests/reference"
horizon <- 5 * 365.25

# The event is recurrence or death, and times are in days.
rotterdam <- transform(
  read.csv("bccore/cohorts/rotterdam.csv"),
  time = ifelse(recur == 1, rtime, dtime), event = pmax(recur, death)
)
gbsg <- transform(read.csv("bccore/cohorts/gbsg.csv"), time = rfstime, event = status)

# Returns the table as it was saved, so that R and the tests start from the same digits.
save_input <- function(table, name = topic) {
  path <- file.path(folder, "values", paste0(name, ".csv"))
  table[] <- lapply(table, function(column) if (is.double(column)) round(column, 8) else column)
  write.csv(table, path, row.names = FALSE, quote = FALSE)
  read.csv(path)
}

# `value` is an estimate, alone or followed by its 95% limits. The tolerance is absolute.
expect <- function(key, value, tolerance = 1e-5) {
  value <- as.numeric(unlist(value))
  stopifnot(length(value) %in% c(1, 3), is.finite(value))
  names(value) <- c("estimate", "lower", "upper")[seq_along(value)]
  answers[[key]] <<- c(as.list(signif(value, 10)), tolerance = signif(tolerance, 2))
}

topics <- commandArgs(trailingOnly = TRUE)
if (!length(topics)) topics <- sub("[.]R$", "", list.files(file.path(folder, "topics")))
for (topic in topics) {
  answers <- list()
  source(file.path(folder, "topics", paste0(topic, ".R")), local = new.env())
  entries <- sapply(answers, jsonlite::toJSON, auto_unbox = TRUE, digits = NA)
  lines <- paste0('  "', names(answers), '": ', entries, collapse = ",\n")
  writeLines(c("{", lines, "}"), file.path(folder, "values", paste0(topic, ".json")))
}
