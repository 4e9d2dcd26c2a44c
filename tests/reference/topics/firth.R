# Firth's logistic regression, with profile limits, where one column is found only with the event.
rows <- transform(gbsg[1:120, ], separating = event * (age %% 4 == 0))
fit <- logistf::logistf(event ~ separating + nodes + hormon, rows)
for (term in names(coef(fit))[-1]) {
  expect(term, c(coef(fit)[term], fit$ci.lower[term], fit$ci.upper[term]), 1e-4)
  expect(paste(term, "p"), fit$prob[term])
}
