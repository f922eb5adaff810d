import io
from dataclasses import dataclass

import pandas as pd
import pytest

from tsdesk.cli.main import main


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def frame(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), index_col=0)

    def parse_statistic(self, name):
        """The number that follows `name` at the start of a line of standard error."""
        line = next(line for line in self.err.splitlines() if line.startswith(f"{name}  "))
        return float(line.removeprefix(name).split()[0].replace(",", ""))

    @property
    def ranked_names(self):
        table = self.err.split("Models, best first\n")[1].split("\nScored on")[0]
        return [line.split("  ")[0] for line in table.splitlines()[1:]]


@pytest.fixture
def tsdesk_command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        return CommandResult(status, *capsys.readouterr())

    return run_command


@pytest.fixture
def forecast(tsdesk_command, data_file):
    def run_forecast(file, *specs, horizon=4, options=()):
        models = [word for spec in specs for word in ("--model", spec)]
        path = data_file(file) if data_file(file).exists() else file
        return tsdesk_command("forecast", path, *models, "--horizon", horizon, *options)

    return run_forecast
