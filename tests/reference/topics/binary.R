# Two logistic models of the event within five years, fitted on Rotterdam's patients up to 1990 and
# applied to the later ones. p2 is rounded, so it has ties, some of them at the threshold.
known <- transform(rotterdam, y = as.integer(event == 1 & time <= horizon))
known <- subset(known, y == 1 | time > horizon)
later <- subset(known, year > 1990)
risk_by <- function(formula) {
  predict(glm(formula, binomial, subset(known, year <= 1990)), later, type = "response")
}
tumour <- y ~ age + size + grade + log1p(nodes)
rows <- save_input(data.frame(
  y = later$y,
  p1 = risk_by(update(tumour, ~ . + log1p(pgr) + hormon + chemo)),
  p2 = round(risk_by(tumour), 2)
))
y <- rows$y
p1 <- rows$p1

# Discrimination
curves <- lapply(rows[-1], function(risk) pROC::roc(y, risk, levels = 0:1, direction = "<"))
for (name in names(curves)) {
  expect(paste0(name, ".auc"), pROC::ci.auc(curves[[name]], method = "delong")[c(2, 1, 3)])
}
delong <- pROC::roc.test(curves$p1, curves$p2, method = "delong", paired = TRUE)
expect("delong_test.difference", c(-diff(delong$estimate), delong$conf.int))
expect("delong_test.p", delong$p.value, 1e-4 * delong$p.value)
youden <- pROC::coords(curves$p1, "best", best.method = "youden")
expect("p1.youden_threshold", youden$threshold, 1e-8)

# Decisions: a risk at or above the threshold is positive
positive <- p1 >= 0.5
cells <- c(
  tp = sum(positive & y), fp = sum(positive & !y), fn = sum(!positive & y), tn = sum(!positive & !y)
)
at_half <- function(name, ...) expect(paste0("p1.at_0.5.", name), ...)
for (name in names(cells)) at_half(name, cells[name], 0)
accuracy <- epiR::epi.tests(cells, method = "wilson")$detail
statistic <- function(name) accuracy[accuracy$statistic == name, c("est", "lower", "upper")]
shares <- c(
  sensitivity = "se", specificity = "sp", ppv = "pv.pos", npv = "pv.neg",
  accuracy = "diag.ac", fdr = "p.dntp"
)
for (name in names(shares)) at_half(name, statistic(shares[name]))
ratios <- c(lr_pos = "lr.pos", lr_neg = "lr.neg", dor = "diag.or")
for (name in names(ratios)) {
  at_half(name, statistic(ratios[name]), 1e-4 * statistic(ratios[name])$upper)
}
at_half("mcc", cor(y, positive), 1e-6)
at_half("f1", 2 * cells["tp"] / (sum(positive) + sum(y)), 1e-6)

first_right <- positive == y
discordant <- first_right != ((rows$p2 >= 0.5) == y)
mcnemar <- binom.test(sum(first_right[discordant]), sum(discordant))$p.value
expect("mcnemar_0.5", mcnemar, 1e-4 * mcnemar)

for (threshold in c(0.1, 0.3, 0.5)) {
  gain <- ifelse(y == 1, 1, -threshold / (1 - threshold))
  expect(paste0("p1.net_benefit_", threshold), mean(gain * (p1 >= threshold)), 1e-6)
}

# Calibration and overall accuracy
wald <- function(fit) tail(cbind(coef(fit), confint.default(fit)), 1)
expect("p1.calibration_slope", wald(glm(y ~ qlogis(p1), binomial)), 1e-4)
expect("p1.calibration_in_the_large", wald(glm(y ~ offset(qlogis(p1)), binomial)), 1e-4)
expect("p1.oe_ratio", sum(y) / sum(p1), 1e-6)
scores <- riskRegression::Score(list(p1), y ~ 1, rows, metrics = "brier", null.model = FALSE)
expect("p1.brier", scores$Brier$score$Brier, 1e-6)
expect("p1.log_loss", -mean(dbinom(y, 1, p1, log = TRUE)), 1e-6)
