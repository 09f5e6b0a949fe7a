"""The study's CSV tables and its report."""

from collections.abc import Mapping
from pathlib import Path

from tbscan.learn.metrics import Estimate
from tbscan.report.page import write_page
from tbscan.report.study_plots import results_plot, sweep_plot
from tbscan.report.study_rows import ALL_SITES, Study
from tbscan.report.study_stages import Stages, features_plot, maps_plot, preparation_pictures
from tbscan.report.tables import write_table

TABLES = ("sets", "sweep", "parameters", "results", "variants", "ablations", "predictions")


def output_files(folder: Path) -> list[Path]:
    return [*(folder / f"{name}.csv" for name in TABLES), folder / "report.html"]


def write_study(
    folder: Path,
    study: Study,
    stages: Stages,
    paper: Mapping[str, tuple],
    earlier_work: Mapping[str, tuple],
) -> None:
    """`paper` and `earlier_work` are the paper's Tables 4 to 6."""
    *tables, page = output_files(folder)
    for path in tables:
        write_table(path, [_columns(row) for row in getattr(study, path.stem)])
    sites = {
        site: [row for row in study.results if row.site == site]
        for site in dict.fromkeys(row.site for row in study.results)
    }
    write_page(
        page,
        "study.html",
        study=study,
        sites=sites,
        plots={site: results_plot(rows) for site, rows in sites.items() if site != ALL_SITES},
        sweep=sweep_plot(study.sweep),
        films={name: preparation_pictures(chest) for name, chest in stages.chests.items()},
        maps=maps_plot(stages.maps) if stages.maps else None,
        features=features_plot(stages),
        paper=paper,
        earlier_work=earlier_work,
    )


def _columns(row: object) -> dict[str, object]:
    columns: dict[str, object] = {}
    for name, value in (row if isinstance(row, Mapping) else vars(row)).items():
        if isinstance(value, Estimate):
            columns |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
        else:
            columns[name] = value
    return columns
