# Riley's least sample size for a yes/no model. Each of the three criteria decides one setting.
settings <- save_input(read.table(header = TRUE, text = "
  parameters prevalence cox_snell_r2 shrinkage
          30       0.05         0.05       0.9
          30       0.37         0.60       0.9
           3       0.45         0.25       0.9
"))
for (row in seq_len(nrow(settings))) {
  size <- with(settings[row, ], pmsampsize::pmsampsize(
    type = "b", csrsquared = cox_snell_r2, parameters = parameters,
    prevalence = prevalence, shrinkage = shrinkage
  ))
  expect(paste0("setting_", row), size$sample_size, 0)
}
