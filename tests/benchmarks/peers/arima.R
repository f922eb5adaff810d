# Times fable's or forecast's automatic ARIMA. Usage: Rscript arima.R fable|forecast PROBLEMS.json
# Prints one JSON line for each problem; see timing.py for the fields.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
suppressMessages(library(peer, character.only = TRUE))

fit_with_fable <- function(y, x, problem) {
  frame <- data.frame(time = seq_along(y), y = y)
  if (!is.null(x)) frame <- cbind(frame, x)
  terms <- c(
    if (isTRUE(problem$constant)) "1",
    colnames(x),
    if (!is.null(problem$d)) sprintf("pdq(d = %d)", problem$d),
    if (problem$period > 1) sprintf("PDQ(period = %d)", problem$period) else "PDQ(0, 0, 0)"
  )
  data <- tsibble::as_tsibble(frame, index = time)
  fit <- fabletools::model(data, ARIMA(!!reformulate(terms, "y")))[[1]][[1]]$fit
  list(aic = fit$fit$AIC, k = nrow(fit$par) + 1, n = fit$model$nobs, differences = c(fit$spec$d, fit$spec$D))
}

fit_with_forecast <- function(y, x, problem) {
  d <- if (is.null(problem$d)) NA else problem$d
  fit <- auto.arima(ts(y, frequency = problem$period), d = d, xreg = x)
  list(aic = fit$aic, k = length(fit$coef) + 1, n = fit$nobs, differences = fit$arma[6:7])
}

fit_auto_arima <- function(problem) {
  x <- if (length(problem$x)) `colnames<-`(t(problem$x), paste0("x", seq_len(nrow(problem$x))))
  suppressWarnings(get(paste0("fit_with_", peer))(problem$y, x, problem))
}

problems <- jsonlite::fromJSON(arguments[2], simplifyDataFrame = FALSE)
for (run in 1:2) fit_auto_arima(list(y = as.numeric(UKgas)[1:24], period = 4))  # loads and compiles what a search uses
for (problem in problems) {
  times <- c()
  while (length(times) < problem$repeats && sum(times) < problem$time_budget) {
    timing <- system.time(result <- tryCatch(fit_auto_arima(problem), error = function(error) NULL), gcFirst = FALSE)
    times <- c(times, timing[["user.self"]] + timing[["sys.self"]])
  }
  line <- if (is.null(result)) "null" else jsonlite::toJSON(c(result, seconds = min(times)), auto_unbox = TRUE, digits = NA)
  cat(line, "\n", sep = "")
  flush(stdout())
}
