# The regression table, tests, curves and markers. The tests read the bundled cohorts themselves.
library(survival)

cohort <- transform(
  rotterdam,
  size = factor(size, c("<=20", "20-50", ">50")), tens = age / 10, hundreds = pgr / 100,
  cause = ifelse(recur == 1, 1, 2 * death), until = ifelse(recur == 0 & death == 1, dtime, rtime)
)
ratio <- function(key, fit, term) {
  error <- sqrt(diag(vcov(fit)))[[term]]
  expect(key, exp(coef(fit)[[term]] + c(0, -1, 1) * qnorm(0.975) * error))
  expect(paste(key, "log p"), log(2 * pnorm(-abs(coef(fit)[[term]]) / error)), 1e-3)
}
exact <- glm.control(epsilon = 1e-13)
fitters <- list(
  glm = function(right) glm(reformulate(right, "death"), binomial, cohort, control = exact),
  cox = function(right) coxph(reformulate(right, "Surv(dtime, death)"), cohort),
  cause = function(right) coxph(reformulate(right, "Surv(until, cause == 1)"), cohort)
)
terms <- c(age = "tens", size = "size>50", nodes = "nodes", pgr = "hundreds", hormon = "hormon")
every <- replace(terms, "size", "size")
for (kind in names(fitters)) {
  full <- fitters[[kind]](every)
  for (name in names(terms)) {
    ratio(paste(kind, name, "crude"), fitters[[kind]](every[name]), terms[[name]])
    ratio(paste(kind, name, "adjusted"), full, terms[[name]])
  }
  test <- anova(fitters[[kind]](every[-2]), full, test = "Chisq")
  expect(paste(kind, "size log overall p"), log(test[2, ncol(test)]), 1e-3)
}

# A chosen reference and chosen adjusters; the added value of two columns.
fit <- coxph(Surv(time, event) ~ relevel(factor(grade), "2") + nodes, gbsg)
ratio("chosen", fit, 1)
base <- coxph(Surv(time, event) ~ grade + nodes, gbsg)
expect("added chi-square", anova(base, update(base, ~ . + pgr + hormon))$Chisq[2])

# Every three rows are taken for one patient's.
gbsg$patient <- (seq_len(nrow(gbsg)) - 1) %/% 3
ratio("repeated cox", coxph(Surv(time, event) ~ nodes + hormon, gbsg, cluster = patient), 1)
fit <- glm(event ~ nodes + hormon, binomial, gbsg, control = exact)
error <- sqrt(sandwich::vcovCL(fit, gbsg$patient, type = "HC0", cadjust = FALSE)[2, 2])
expect("repeated glm", exp(coef(fit)[[2]] + c(0, -1, 1) * qnorm(0.975) * error))

expect("log-rank", survdiff(Surv(time, event) ~ grade, gbsg)$chisq)
expect("log-rank cut", survdiff(Surv(time, event) ~ findInterval(nodes, c(4, 10)), gbsg)$chisq)
curve <- summary(survfit(Surv(time, event) ~ 1, gbsg[gbsg$grade == 3, ], conf.type = "log-log"), horizon)
expect("curve", 1 - c(curve$surv, curve$upper, curve$lower))
expect("log-rank competing", survdiff(Surv(until, cause == 1) ~ size, cohort)$chisq)
for (name in c("size", "meno")) {
  expect(paste("gray", name), with(cohort, cmprsk::cuminc(until, cause, get(name)))$Tests[1, 1])
}

for (name in c("nodes", "pgr", "age")) {
  roc <- pROC::roc(gbsg$event, gbsg[[name]], quiet = TRUE)
  if (roc$auc < 0.5) {  # pROC goes by the medians, and bccore by the AUC
    other <- setdiff(c("<", ">"), roc$direction)
    roc <- pROC::roc(gbsg$event, gbsg[[name]], direction = other, quiet = TRUE)
  }
  expect(paste("marker", name, "auc"), pROC::ci.auc(roc)[c(2, 1, 3)])
  expect(paste("marker", name, "cutoff"), pROC::coords(roc, "best")$threshold)
  expect(paste("marker", name, "higher"), roc$direction == "<")
}
