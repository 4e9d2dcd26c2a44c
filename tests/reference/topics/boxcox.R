# The most likely λ of GBSG's size, nodes and progesterone receptor, and its profile interval.
columns <- save_input(with(gbsg, data.frame(x1 = size, x2 = nodes, x3 = pgr + 1)))
for (name in names(columns)) {
  fit <- lm(columns[[name]] ~ 1, y = TRUE)
  profile <- MASS::boxcox(fit, lambda = seq(-1, 1, by = 1e-4), plotit = FALSE)
  plausible <- profile$x[profile$y >= max(profile$y) - qchisq(0.95, 1) / 2]
  expect(name, c(profile$x[which.max(profile$y)], range(plausible)), 5e-4)
}
