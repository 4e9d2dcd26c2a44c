# The diagnostic odds ratio of made-up confusion tables. If a cell is empty, each gets a half more.
tables <- save_input(read.table(header = TRUE, text = "
  name              tp fn fp  tn
  typical           81 19 24 176
  rare               9  3 48 940
  small              4  2  1   6
  worse_than_chance 12 28 35  25
  zero_cell         39  3  0  72
  perfect           42  0  0  72
"))
for (row in seq_len(nrow(tables))) {
  cells <- unlist(tables[row, c("tp", "fp", "fn", "tn")])
  accuracy <- epiR::epi.tests(cells + 0.5 * any(cells == 0), method = "wilson")$detail
  ratio <- accuracy[accuracy$statistic == "diag.or", c("est", "lower", "upper")]
  expect(paste0(tables$name[row], ".dor"), ratio, 1e-4 * ratio$upper)
}
