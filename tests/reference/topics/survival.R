# A Cox model fitted on Rotterdam (the keys "cox."), and its five-year risks judged on GBSG.
library(survival)
library(riskRegression)

terms_of <- function(cohort, large) {
  with(cohort, data.frame(
    time, event,
    x1 = age / 10, x2 = as.integer(large), x3 = as.integer(grade == 3),
    x4 = log1p(nodes), x5 = log1p(pgr)
  ))
}
training <- save_input(terms_of(rotterdam, rotterdam$size != "<=20"), "cox")
fit <- coxph(Surv(time, event) ~ x1 + x2 + x3 + x4 + x5, training, ties = "efron", model = TRUE)
for (term in names(coef(fit))) {
  expect(paste0("cox.", term, ".coef"), coef(fit)[term])
  expect(paste0("cox.", term, ".se"), sqrt(vcov(fit)[term, term]))
}

curves <- survfit(fit, terms_of(gbsg, gbsg$size > 20), se.fit = FALSE)
rows <- save_input(data.frame(
  gbsg[c("time", "event")], risk = 1 - c(summary(curves, times = horizon)$surv)
))

# Calibration and decisions, by Kaplan-Meier
observed_risk <- function(rows) {
  at <- summary(survfit(Surv(time, event) ~ 1, rows, conf.type = "log-log"), times = horizon)
  1 - c(at$surv, at$upper, at$lower)
}
expect("horizon", horizon, 0)
expect("km_risk", observed_risk(rows))
expect("oe_ratio", observed_risk(rows)[1] / mean(rows$risk))
for (threshold in c(0.3, 0.5)) {
  positive <- rows$risk >= threshold
  events <- observed_risk(rows[positive, ])[1]
  benefit <- mean(positive) * (events - (1 - events) * threshold / (1 - threshold))
  expect(paste0("net_benefit_", threshold), benefit)
}

# Discrimination and overall accuracy. Only Harrell's C looks beyond the horizon.
harrell <- concordance(Surv(time, event) ~ risk, rows, reverse = TRUE)
uno <- concordance(Surv(time, event) ~ risk, rows, reverse = TRUE, timewt = "n/G2", ymax = horizon)
expect("harrell_c", harrell$concordance, 2e-4)
expect("uno_c", uno$concordance, 2e-4)
scores <- Score(
  list(rows$risk), Surv(time, event) ~ 1, rows,
  times = horizon, cens.model = "km", null.model = FALSE
)
expect("auc", scores$AUC$score$AUC, 2e-4)
expect("brier", scores$Brier$score$Brier, 2e-4)
