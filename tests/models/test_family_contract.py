"""Every registered family, and a count family that is defined here, through every consumer of a fit."""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import tsdesk
from tsdesk.data.import_options import ImportOptions
from tsdesk.forecasting.aggregation import aggregate_forecast
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.formula import model_definitions
from tsdesk.formula.definitions import Parameter
from tsdesk.formula.model_definitions import ModelDefinition
from tsdesk.formula.parser import parse
from tsdesk.formula.spec import ModelOptions
from tsdesk.formula.transforms import Transform
from tsdesk.importers.reader import load_panel
from tsdesk.models import registry
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.distributions import Forecast, SampleForecast
from tsdesk.models.equations import Equation, format_sum
from tsdesk.models.linear_predictor import LinearPredictorFit, prepend_constant
from tsdesk.models.training_data import build_training_data
from tsdesk.project.document import ModelEntry, Project
from tsdesk.report.export import export_report
from tsdesk.ui.panels.spec.forms import SettingsForm

HORIZON = 6


@dataclass(frozen=True)
class PoissonOptions(ModelOptions):
    exposure: float = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class PoissonDistribution(Forecast):
    rates: np.ndarray
    is_discrete: bool = True

    @property
    def mean(self):
        return self.rates

    def compute_quantile(self, p):
        return stats.poisson.ppf(p, self.rates)

    def compute_cdf(self, values):
        return stats.poisson.cdf(values, self.rates)

    def simulate_paths(self, path_count, seed=0):
        return np.random.default_rng(seed).poisson(self.rates, (path_count, len(self.rates)))


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PoissonFit(LinearPredictorFit):
    is_discrete = True
    link = Transform("log", 0.0)

    def format_equation(self):
        return Equation((f"log(rate) = {format_sum(self._get_equation_terms())}",), "The counts are Poisson.")

    def predict_unconstrained(self, future_predictors):
        x = self.build_future_matrix(len(future_predictors.index), future_predictors.values)

        def simulate(count, generator):
            betas = self.beta + generator.standard_normal((count, len(self.beta))) @ self.beta_covariance_factor.T
            return generator.poisson(np.exp(betas @ x.T))

        return SampleForecast(
            index=future_predictors.index,
            frequency=self.data.frequency,
            uncertainty_sources=self._describe_uncertainty(future_predictors.values, {}),
            is_discrete=True,
            simulate=simulate,
        )


def fit_poisson(data, spec):
    training = build_training_data(data, spec)
    x = prepend_constant(training.x, 0)
    result = sm.GLM(training.y[training.observed_mask], x[training.observed_mask], sm.families.Poisson()).fit()
    rates = np.exp(x @ result.params)
    one_step = PoissonDistribution(
        index=data.get_index(len(x)), frequency=data.frequency, uncertainty_sources="", rates=rates
    )
    names = ("(Intercept)", *(column.name for column in training.design.columns))
    return PoissonFit(
        **training.score_distribution(one_step, len(names)),
        coefficients=Coefficients(names, result.params, result.cov_params()),
        residuals=np.log(np.where(training.y > 0, training.y, np.nan) / rates),
        design=training.design,
        constant_degree=0,
        beta=result.params,
        beta_covariance=result.cov_params(),
    )


POISSON = ModelDefinition(
    name="POISSON",
    title="Poisson regression",
    summary="A log-linear model of counts.",
    example="POISSON(y ~ x)",
    estimator=fit_poisson,
    estimation_method="Iteratively reweighted least squares.",
    options_type=PoissonOptions,
    arguments=(Parameter("exposure", "number", "Exposure", "1", is_keyword_only=True),),
    accepts_terms=True,
    has_default_intercept=True,
)
DEFINITIONS = [*model_definitions.load_definitions().values(), POISSON]


@pytest.fixture(autouse=True)
def register_poisson():
    """The one line that adds a family to the registry."""
    model_definitions.DEFINITION_PATHS.append(f"{__name__}:POISSON")
    model_definitions.load_definitions.cache_clear()
    yield
    model_definitions.DEFINITION_PATHS.pop()
    model_definitions.load_definitions.cache_clear()
    parse.cache_clear()


@pytest.fixture(scope="module")
def frame():
    """Positive counts that level off, which every family's example can fit, and future rows of x."""
    generator, time = np.random.default_rng(1), np.arange(60 + HORIZON)
    x = generator.normal(size=len(time))
    y = generator.poisson(np.exp(0.1 * x) * 90 / (1 + 4 * np.exp(-0.1 * time)))
    dates = pd.date_range("2005-01-01", periods=len(time), freq="QS")
    return pd.DataFrame({"date": dates, "y": np.where(time < 60, y, np.nan), "x": x})


@pytest.mark.parametrize("definition", DEFINITIONS, ids=lambda definition: definition.name)
def test_family_works_in_every_consumer(definition, frame, tmp_path):
    data = tsdesk.read(frame)
    model, fit = tsdesk.fit(data, definition.example), registry.fit(data, definition.example)
    assert parse(str(model.spec)) == parse(definition.example)
    assert tsdesk.fit(data, model.summary()["spec"]).forecast(HORIZON).to_numpy() == pytest.approx(
        (forecast := model.forecast(HORIZON)).to_numpy(), rel=1e-3
    )
    assert (forecast["lo95"] < forecast["median"]).all() and (forecast["median"] < forecast["hi95"]).all()
    assert all(tsdesk.details(model).terms.interpretations)
    assert np.isfinite(tsdesk.diagnose(model).frame["p_value"].iloc[0])

    components = tsdesk.components(model, HORIZON)
    assert sum(part.values for part in components.parts)[10:] == pytest.approx(components.total[10:])
    backtest = tsdesk.backtest(data, {"model": model}, 2, origins=2, ex_ante=False)
    assert backtest.frame.loc["model", "RMSE"] > 0
    total = aggregate_forecast(build_scenario_inputs(fit, HORIZON).get_forecast(), np.array([[0, HORIZON]]))
    assert total.mean == pytest.approx(forecast["mean"].sum())

    project = Project(
        load_panel(frame, ImportOptions()), models=(ModelEntry(1, "Model", definition.example),), horizon=HORIZON
    )
    assert export_report(project, {1: fit}, tmp_path / "report.xlsx") == {}
    workbook = openpyxl.load_workbook(tmp_path / "report.xlsx")
    text = " ".join(str(cell) for sheet in workbook for row in sheet.values for cell in row)
    assert definition.estimation_method in text
    assert all(member.format_equation().legend in text for member in fit.base_models)
    assert ("cannot be written as spreadsheet formulas" in text) == (definition is POISSON)


def test_count_family_matches_statsmodels(frame):
    history = frame.dropna()
    expected = sm.GLM(history["y"], sm.add_constant(history["x"]), sm.families.Poisson()).fit()
    model = tsdesk.fit(tsdesk.read(frame), "POISSON(y ~ x)")
    assert model.summary()["AIC"] == pytest.approx(expected.aic, rel=1e-4)
    assert f"{100 * np.expm1(expected.params['x']):.3g}%" in tsdesk.details(model).frame.loc["x", "reading"]
    forecast = model.forecast(1, {"x": 2.0})
    assert forecast["mean"].item() == pytest.approx(np.exp(expected.params @ [1, 2]), rel=0.02)
    assert forecast["lo95"].item().is_integer()


def test_ranking_stays_within_one_support(frame):
    data = tsdesk.read(frame)
    specs = ["POISSON(y ~ x)", "y ~ x", "POISSON(y ~ x + trend())"]
    table = tsdesk.rank({spec: tsdesk.fit(data, spec) for spec in specs})
    assert list(table.index) == [specs[2], specs[0], specs[1]]
    assert list(table["AICc"].isna()) == list(table["note"].astype(bool)) == [False, False, True]


def test_builder_edits_the_options_of_a_new_family(qtbot, frame):
    spec = parse("POISSON(y ~ x, exposure = 2)")
    qtbot.addWidget(form := SettingsForm(spec, tsdesk.read(frame)))
    assert str(form.apply_to_spec(spec)) == "POISSON(y ~ x, exposure = 2)"
    form.arguments.fields["exposure"].set_options([], "3")
    assert form.apply_to_spec(spec).options == PoissonOptions(exposure=3)


def test_registry_loads_no_estimation_library():
    script = "from tsdesk.formula.model_definitions import load_definitions; load_definitions(); import sys; "
    script += "print({'statsmodels', 'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
