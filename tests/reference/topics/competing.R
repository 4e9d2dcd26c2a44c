# Rotterdam's recurrence with death competing. Risks come from cause-specific Cox models.
library(survival)
library(riskRegression)
library(prodlim)
library(rms)

# `cause` is 1 for a recurrence and 2 for a death without one. Every third patient is scored.
cohort <- transform(rotterdam, cause = ifelse(recur == 1, 1, 2 * death))
scored <- seq_len(nrow(cohort)) %% 3 == 0
fit <- CSC(Hist(time, cause) ~ age + size + log1p(nodes) + log1p(pgr), cohort[!scored, ])
decade <- 10 * 365.25
rows <- save_input(with(cohort[scored, ], data.frame(
  time, cause, stratum = findInterval(year, c(1986, 1988)),
  risk = c(predictRisk(fit, cohort[scored, ], times = decade, cause = 1))
)))
expect("horizon", decade, 0)

# Aalen and Johansen's estimate. The limits are log-log on 1 - risk, from survfit's standard error.
curve <- survfit(Surv(time, factor(cause)) ~ 1, rows, influence = TRUE)
incidence <- function(time) {
  at <- summary(curve, times = time)
  list(risk = at$pstate[, 2], se = at$std.err[, 2])
}
with_limits <- function(at) {
  power <- exp(qnorm(0.975) * at$se / ((1 - at$risk) * log(1 - at$risk)))
  c(at$risk, 1 - (1 - at$risk)^power, 1 - (1 - at$risk)^(1 / power))
}
at_horizon <- incidence(decade)
expect("observed_risk", with_limits(at_horizon))
expect("observed_risk.se", at_horizon$se)
ratio <- at_horizon$risk / mean(rows$risk)
# O and E come from the same patients, so each patient's influence on both counts.
on_observed <- curve$influence.pstate[, findInterval(decade, curve$time) + 1, 2]
on_log_ratio <- on_observed / at_horizon$risk - (rows$risk / mean(rows$risk) - 1) / nrow(rows)
expect("oe_ratio", ratio * exp(c(0, -1, 1) * qnorm(0.975) * sqrt(sum(on_log_ratio^2))), 2e-4)
for (years in c(1, 5, 10, 14)) {
  last_event <- max(rows$time[rows$cause == 1 & rows$time <= years * 365.25])
  expect(paste0("curve.", years), with_limits(incidence(last_event)))
}

# Wolbers's C: a patient with a competing event stays at risk for ever.
for_ever <- transform(rows, time = ifelse(cause == 2, 1e6, time))
expect("harrell_c", concordance(Surv(time, cause == 1) ~ risk, for_ever, reverse = TRUE)$concordance)

score <- function(prefix, formula, censoring, tolerance) {
  scores <- Score(
    list(rows$risk), formula, transform(rows, stratum = factor(stratum)),
    times = decade, cause = 1, cens.model = censoring, null.model = FALSE
  )
  expect(paste0(prefix, "auc"), scores$AUC$score$AUC, tolerance)
  expect(paste0(prefix, "auc.se"), scores$AUC$score$se, 1e-4)
  expect(paste0(prefix, "brier"), scores$Brier$score$Brier, tolerance)
  expect(paste0(prefix, "brier.se"), scores$Brier$score$se, 1e-4)
}
score("", Hist(time, cause) ~ 1, "km", 1e-5)
# A Cox model's censoring curve is exp(-Nelson-Aalen), a little above Kaplan and Meier's.
score("strata.", Hist(time, cause) ~ strat(stratum), "cox", 1e-3)
